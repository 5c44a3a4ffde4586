/* The headers of an unreliable datagram: LRH, perhaps a GRH, BTH and DETH. */
#pragma once

#include "dataplane/base/compiler.h"
#include "dataplane/wire/frame.h"

/* The far end of a datagram, and the way there. */
struct ud_address {
	uint16_t lid;
	uint8_t sl;
	uint8_t path_bits; /* which of our own LIDs to use */
	uint32_t qpn, qkey;
	bool global; /* with a GRH, as multicast must be; the rest is for that */
	uint8_t traffic_class, hop_limit;
	/* On Ethernet, IP and UDP stand for the GRH; see roce_complete_address(). */
	uint8_t is_roce : 1, is_ipv4 : 1, gid_index : 2;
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

/* Of an address with a GRH, or with RoCE's headers in its place. */
unsigned route_size_global(const struct ud_address *to) __attribute__((pure));

/* The size of all that comes before the BTH. */
static inline unsigned route_size(const struct ud_address *to)
{
	return unlikely(to->global) ? route_size_global(to) : sizeof(struct ib_lrh);
}

/* The same with the CRCs. A frame's size leaves out its FCS. */
static inline unsigned route_overhead(const struct ud_address *to)
{
	if (likely(!to->global))
		return sizeof(struct ib_lrh) + IB_TRAILER_SIZE;
	return route_size_global(to) + IB_ICRC_SIZE + (to->is_roce ? 0 : IB_VCRC_SIZE);
}

/* The size of the whole packet. */
static inline unsigned datagram_size(const struct ud_address *to, unsigned payload_size)
{
	return route_overhead(to) + sizeof(struct ib_bth) + sizeof(struct ib_deth) +
	       (payload_size + 3) / 4 * 4;
}

/* A directed route that starts here has no LID at either end, and works before there are any. */
static inline uint16_t datagram_source_lid(const struct ud_address *to, uint16_t base_lid)
{
	return unlikely(to->lid == IB_LID_PERMISSIVE) ? IB_LID_PERMISSIVE
						      : base_lid | to->path_bits;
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
