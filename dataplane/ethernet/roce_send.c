/* From an address to RoCEv2's headers. */
#include "dataplane/ethernet/roce.h"
#include "dataplane/wire/gid_ip.h"
#include "dataplane/wire/packet.h"
#include "dataplane/wire/rocev2.h"

/* As in Linux, the hop limit is the route's and not the program's. */
void roce_complete_address(const struct port *port, struct ud_address *address)
{
	if (address->global) {
		address->lid = ethernet_port_find(port, ip_of_gid(address->gid));
	} else {
		address->gid =
			gid_of_ip(directory_address(port->ethernet->setup.directory, address->lid));
		address->traffic_class = (uint8_t)(address->sl << IP_PRIORITY_SHIFT);
	}
	address->global = true;
	address->is_roce = true;
	address->gid_index = ethernet_gid_towards(&address->gid);
	address->is_ipv4 = address->gid_index == ETHERNET_GID_IPV4;
	address->sl = address->traffic_class >> IP_PRIORITY_SHIFT;
	address->hop_limit = ROCEV2_HOP_LIMIT;
	address->path_bits = 0;
}

void roce_seal(const struct qp *qp, const struct pkt *pkt)
{
	ethernet_port_address(qp->port, pkt->bytes);
	if (qp != qp->port->ethernet->interface && !pkt_is_hollow(pkt))
		rocev2_icrc_write(pkt->bytes + ETH_HLEN, pkt->size - ETH_HLEN);
}

void roce_send_cnp(struct qp *qp, const struct ud_address *source)
{
	const struct packet_kind kind = { .opcode = ROCEV2_CNP,
					  .payload_size = IB_CNP_RESERVED_SIZE };
	struct ud_address to = *source;

	to.global = true;
	to.traffic_class = ETHERNET_CNP_PRIORITY << IP_PRIORITY_SHIFT;
	roce_complete_address(qp->port, &to);

	struct pkt pkt = { .size = (uint16_t)packet_size(&to, kind), .dlid = to.lid, .sl = to.sl };

	if (!qp_send_begin_urgent(qp, &pkt))
		return;

	const struct ud_source from = { .pkey = pkt.pkey,
					.qpn = qp->number,
					.gid = roce_source_gid(qp->port, &to) };
	uint8_t *reserved = packet_write(pkt.bytes, &from, &to, kind);
	struct ib_bth *bth = (struct ib_bth *)reserved - 1;

	bth->se_m_pad_tver = 0;
	bth->fecn_becn_qpn |= htobe32((uint32_t)IB_BTH_BECN << 24);
	memset(reserved, 0, IB_CNP_RESERVED_SIZE);
	qp_send_commit(qp, &pkt);
}
