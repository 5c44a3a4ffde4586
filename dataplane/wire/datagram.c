#include "dataplane/wire/datagram.h"

#include <string.h>

static uint8_t *write_grh(uint8_t *at, const struct ud_source *from, const struct ud_address *to,
			  unsigned packet_size)
{
	*(struct ib_grh *)at = (struct ib_grh){
		.ver_tclass_flow = htobe32((uint32_t)IB_GRH_VERSION << 28 |
					   (uint32_t)to->traffic_class << 20 | to->flow_label),
		.paylen = htobe16((uint16_t)(packet_size - sizeof(struct ib_lrh) -
					     sizeof(struct ib_grh) - IB_VCRC_SIZE)),
		.next_header = IB_GRH_NEXT_BTH,
		.hop_limit = to->hop_limit,
		.sgid = from->gid,
		.dgid = to->gid,
	};
	return at + sizeof(struct ib_grh);
}

uint8_t *datagram_write(uint8_t *packet, const struct ud_source *from, const struct ud_address *to,
			unsigned payload_size)
{
	unsigned size = datagram_size(to, payload_size);
	unsigned pad = -payload_size % 4;
	uint8_t *at = packet + sizeof(struct ib_lrh);

	/* The last word before the ICRC: any pad is in it, and the rest is written over. */
	memset(packet + size - IB_VCRC_SIZE - IB_ICRC_SIZE - 4, 0, 4);
	*(struct ib_lrh *)packet = (struct ib_lrh){
		.vl_lver = (uint8_t)(from->vl << 4),
		.sl_lnh = (uint8_t)(to->sl << 4 | (to->global ? IB_LNH_GLOBAL : IB_LNH_LOCAL)),
		.dlid = htobe16(to->lid),
		.pktlen = htobe16((uint16_t)(size / 4)),
		.slid = htobe16(from->lid),
	};
	if (to->global)
		at = write_grh(at, from, to, size);
	*(struct ib_bth *)at = (struct ib_bth){
		.opcode = IB_UD | IB_SEND_ONLY,
		.se_m_pad_tver = (uint8_t)(IB_BTH_MIGRATED | pad << IB_BTH_PAD_SHIFT),
		.pkey = htobe16(from->pkey),
		.fecn_becn_qpn = htobe32(to->qpn),
		.ack_psn = htobe32(from->psn & IB_24_BITS),
	};
	at += sizeof(struct ib_bth);
	*(struct ib_deth *)at = (struct ib_deth){ htobe32(to->qkey), htobe32(from->qpn) };
	return at + sizeof(struct ib_deth);
}

struct ud_address datagram_reply_address(const struct frame *frame, unsigned lmc)
{
	struct ud_address address = {
		.lid = be16toh(frame->lrh->slid),
		.sl = (uint8_t)lrh_sl(frame->lrh),
		.path_bits = (uint8_t)(be16toh(frame->lrh->dlid) & ((1u << lmc) - 1)),
		.qpn = deth_source_qpn(datagram_deth(frame)),
		.qkey = be32toh(datagram_deth(frame)->qkey),
	};

	if (frame->grh) {
		address.global = true;
		address.traffic_class = grh_traffic_class(frame->grh);
		address.hop_limit = UINT8_MAX;
		address.flow_label = grh_flow_label(frame->grh);
		address.gid = frame->grh->sgid;
	}
	return address;
}
