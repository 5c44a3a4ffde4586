#include "dataplane/wire/datagram.h"

#include "dataplane/wire/packet.h"

uint8_t *datagram_write(uint8_t *packet, const struct ud_source *from, const struct ud_address *to,
			unsigned payload_size)
{
	const struct packet_kind kind = { IB_UD | IB_SEND_ONLY, .payload_size = payload_size };
	uint8_t *at = packet_write(packet, from, to, kind);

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
