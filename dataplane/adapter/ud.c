#include "dataplane/adapter/ud.h"

/* A directed route that starts here has no LID at either end, and works before there are any. */
static uint16_t source_lid(const struct port *port, const struct ud_address *to)
{
	return unlikely(to->lid == IB_LID_PERMISSIVE) ? IB_LID_PERMISSIVE
						      : port->settings.lid | to->path_bits;
}

uint8_t *ud_send_begin(struct ud_qp *ud, const struct ud_address *to, unsigned size)
{
	const struct port *port = ud->qp.port;
	struct pkt *pkt = &ud->building;

	assert(size <= IB_MTU_MAX);
	*pkt = (struct pkt){ .size = (uint16_t)datagram_size(to, size),
			     .dlid = to->lid,
			     .sl = to->sl };
	if (!qp_send_begin(&ud->qp, pkt))
		return NULL;

	const struct ud_source from = {
		.lid = source_lid(port, to),
		.pkey = pkt->pkey,
		.vl = pkt->vl,
		.qpn = ud->qp.number,
		.psn = ud->psn++,
		.gid = port_gid(port),
	};

	return datagram_write(pkt->bytes, &from, to, size);
}
