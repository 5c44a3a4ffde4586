#include "dataplane/adapter/ud.h"

#include "dataplane/ethernet/roce.h"

uint8_t *ud_send_begin(struct ud_qp *ud, const struct ud_address *to, unsigned size)
{
	const struct port *port = ud->qp.port;
	struct pkt *pkt = &ud->building;
	struct ud_address on_ethernet;

	assert(size <= IB_MTU_MAX);
	if (port_is_ethernet(port)) {
		on_ethernet = *to;
		roce_complete_address(port, &on_ethernet);
		to = &on_ethernet;
	}
	*pkt = (struct pkt){ .size = (uint16_t)datagram_size(to, size),
			     .dlid = to->lid,
			     .sl = to->sl };
	if (!qp_send_begin(&ud->qp, pkt))
		return NULL;

	const struct ud_source from = {
		.lid = datagram_source_lid(to, port->settings.lid),
		.pkey = pkt->pkey,
		.vl = pkt->vl,
		.qpn = ud->qp.number,
		.psn = ud->psn++,
		.gid = roce_source_gid(port, to),
	};

	return datagram_write(pkt->bytes, &from, to, size);
}
