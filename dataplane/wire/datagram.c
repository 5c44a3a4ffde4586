#include "dataplane/wire/datagram.h"

#include "dataplane/wire/ethernet.h"
#include "dataplane/wire/gid_ip.h"
#include "dataplane/wire/packet.h"

unsigned route_size_global(const struct ud_address *to)
{
	if (!to->is_roce)
		return sizeof(struct ib_lrh) + sizeof(struct ib_grh);
	return ETH_HLEN + (to->is_ipv4 ? sizeof(struct ipv4_header) : sizeof(struct ipv6_header)) +
	       sizeof(struct udp_header);
}

FLATTEN uint8_t *datagram_write(uint8_t *packet, const struct ud_source *from,
				const struct ud_address *to, unsigned payload_size)
{
	const struct packet_kind kind = { IB_UD | IB_SEND_ONLY, .payload_size = payload_size };
	uint8_t *at = packet_write(packet, from, to, kind);

	*(struct ib_deth *)at = (struct ib_deth){ htobe32(to->qkey), htobe32(from->qpn) };
	return at + sizeof(struct ib_deth);
}

/* RoCE shows an IPv4 header as the end of a GRH that begins with zeros. */
static void reply_by_ipv4(struct ud_address *address, const struct ib_grh *grh)
{
	const struct ipv4_header *header = (const struct ipv4_header *)(grh + 1) - 1;

	address->traffic_class = header->tos;
	address->gid = gid_of_ip(ip_map_ipv4(header->source));
}

struct ud_address datagram_reply_address(const struct frame *frame, unsigned lmc)
{
	struct ud_address address = {
		.lid = be16toh(frame->lrh->slid),
		.sl = (uint8_t)lrh_sl(frame->lrh),
		.path_bits = lid_path_bits(be16toh(frame->lrh->dlid), lmc),
		.qpn = deth_source_qpn(datagram_deth(frame)),
		.qkey = be32toh(datagram_deth(frame)->qkey),
	};

	if (frame->grh) {
		address.global = true;
		address.traffic_class = grh_traffic_class(frame->grh);
		address.hop_limit = UINT8_MAX;
		address.flow_label = grh_flow_label(frame->grh);
		address.gid = frame->grh->sgid;
		if (grh_version(frame->grh) != IB_GRH_VERSION)
			reply_by_ipv4(&address, frame->grh);
	}
	return address;
}
