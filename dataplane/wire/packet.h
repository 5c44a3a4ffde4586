/* Writing the headers that packets of every service begin with: LRH, perhaps a GRH, and BTH. */
#pragma once

#include <string.h>

#include "dataplane/wire/rocev2.h"

/* What tells one packet from the others on its way. */
struct packet_kind {
	uint8_t opcode;
	bool is_solicited, asks_for_ack;
	unsigned payload_size;
};

/* From the BTH through the pad. */
static inline unsigned packet_transport_size(struct packet_kind kind)
{
	return sizeof(struct ib_bth) + opcode_info[kind.opcode].extensions_size +
	       (kind.payload_size + 3) / 4 * 4;
}

static inline unsigned packet_size(const struct ud_address *to, struct packet_kind kind)
{
	return route_overhead(to) + packet_transport_size(kind);
}

static inline uint8_t *packet_write_grh(uint8_t *at, const struct ud_source *from,
					const struct ud_address *to, unsigned size)
{
	*(struct ib_grh *)at = (struct ib_grh){
		.ver_tclass_flow = htobe32((uint32_t)IB_GRH_VERSION << 28 |
					   (uint32_t)to->traffic_class << 20 | to->flow_label),
		.paylen = htobe16((uint16_t)(size - sizeof(struct ib_lrh) - sizeof(struct ib_grh) -
					     IB_VCRC_SIZE)),
		.next_header = IB_GRH_NEXT_BTH,
		.hop_limit = to->hop_limit,
		.sgid = from->gid,
		.dgid = to->gid,
	};
	return at + sizeof(struct ib_grh);
}

/* The LRH, and perhaps a GRH, of a packet of `size` bytes. Returns where the BTH goes. */
static inline uint8_t *packet_write_route(uint8_t *packet, const struct ud_source *from,
					  const struct ud_address *to, unsigned size)
{
	uint8_t *at = packet + sizeof(struct ib_lrh);

	if (unlikely(to->global) && to->is_roce)
		return rocev2_write_frame(packet, from, to, size);
	*(struct ib_lrh *)packet = (struct ib_lrh){
		.vl_lver = (uint8_t)(from->vl << 4),
		.sl_lnh = (uint8_t)(to->sl << 4 | (to->global ? IB_LNH_GLOBAL : IB_LNH_LOCAL)),
		.dlid = htobe16(to->lid),
		.pktlen = htobe16((uint16_t)(size / 4)),
		.slid = htobe16(from->lid),
	};
	return to->global ? packet_write_grh(at, from, to, size) : at;
}

/* Through the BTH. Returns where the opcode's extension headers go. */
static inline uint8_t *packet_write_headers(uint8_t *packet, const struct ud_source *from,
					    const struct ud_address *to, struct packet_kind kind)
{
	unsigned size = packet_size(to, kind);
	unsigned pad = -kind.payload_size % 4;
	uint8_t *at = packet_write_route(packet, from, to, size);

	*(struct ib_bth *)at = (struct ib_bth){
		.opcode = kind.opcode,
		.se_m_pad_tver = (uint8_t)((kind.is_solicited ? IB_BTH_SOLICITED : 0) |
					   IB_BTH_MIGRATED | pad << IB_BTH_PAD_SHIFT),
		.pkey = htobe16(from->pkey),
		.fecn_becn_qpn = htobe32(to->qpn),
		.ack_psn = htobe32((uint32_t)kind.asks_for_ack << 31 | (from->psn & IB_24_BITS)),
	};
	return at + sizeof(struct ib_bth);
}

/* The same, and the pad. */
static inline uint8_t *packet_write(uint8_t *packet, const struct ud_source *from,
				    const struct ud_address *to, struct packet_kind kind)
{
	/* The last word before the ICRC: any pad is in it, and the rest is written over. */
	memset(packet + route_size(to) + packet_transport_size(kind) - 4, 0, 4);
	return packet_write_headers(packet, from, to, kind);
}
