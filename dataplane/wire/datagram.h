/* The headers of an unreliable datagram: LRH, perhaps a GRH, BTH and DETH. */
#pragma once

#include "dataplane/wire/frame.h"

/* The far end of a datagram, and the way there. */
struct ud_address {
	uint16_t lid;
	uint8_t sl;
	uint8_t path_bits; /* which of our own LIDs to use */
	uint32_t qpn, qkey;
	bool global; /* with a GRH, as multicast must be; the rest is for that */
	uint8_t traffic_class, hop_limit;
	uint32_t flow_label;
	union ib_gid gid;
};

/* The near end. */
struct ud_source {
	uint16_t lid, pkey;
	uint8_t vl;
	uint32_t qpn, psn;
	union ib_gid gid;
};

/* The size of the whole packet. */
static inline unsigned datagram_size(const struct ud_address *to, unsigned payload_size)
{
	return sizeof(struct ib_lrh) + (to->global ? sizeof(struct ib_grh) : 0) +
	       sizeof(struct ib_bth) + sizeof(struct ib_deth) + (payload_size + 3) / 4 * 4 +
	       IB_ICRC_SIZE + IB_VCRC_SIZE;
}

/* Writes the headers and the pad, and returns where the payload goes. The CRCs come after that. */
uint8_t *datagram_write(uint8_t *packet, const struct ud_source *from, const struct ud_address *to,
			unsigned payload_size);

static inline const struct ib_deth *datagram_deth(const struct frame *frame)
{
	return (const struct ib_deth *)frame->extensions;
}

/* Where an answer to a received datagram goes, from a port with that LMC. */
struct ud_address datagram_reply_address(const struct frame *frame, unsigned lmc);
