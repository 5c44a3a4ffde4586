#include "dataplane/adapter/marked.h"

#include "dataplane/adapter/throttle.h"
#include "dataplane/ethernet/roce.h"
#include "dataplane/node/slowdown.h"
#include "dataplane/wire/packet.h"

enum {
	/* A flow gets one BECN in the time of this much, so that each can show its effect first. */
	BECN_INTERVAL_BYTES = 48 * IB_MTU_MAX
};

bool marked_becn_is_due(const struct port *port, ps_t *next_ps)
{
	ps_t now_ps = node_now(port->node);
	ps_t interval_ps = link_serialise_ps(port->link.rate, BECN_INTERVAL_BYTES);

	if (now_ps < *next_ps)
		return false;
	*next_ps = ps_after(now_ps, node_slowed_ps(port->node, interval_ps));
	return true;
}

static void send_cnp(struct qp *qp, const struct ud_address *source)
{
	const struct packet_kind kind = { .opcode = IB_CNP, .payload_size = IB_CNP_RESERVED_SIZE };
	struct pkt pkt = {
		.size = (uint16_t)packet_size(source, kind),
		.dlid = source->lid,
		.sl = source->sl,
		.marks = PKT_BECN,
	};

	if (!qp_send_begin_urgent(qp, &pkt))
		return;

	const struct ud_source from = {
		.lid = qp_source_lid(qp, source->path_bits),
		.pkey = pkt.pkey,
		.vl = pkt.vl,
		.gid = port_gid(qp->port),
	};

	memset(packet_write(pkt.bytes, &from, source, kind), 0, IB_CNP_RESERVED_SIZE);
	qp_send_commit(qp, &pkt);
}

void marked_notify(struct qp *qp, const struct ud_address *source)
{
	(port_is_ethernet(qp->port) ? roce_send_cnp : send_cnp)(qp, source);
}

/* When each bucket of datagrams' sources is next due. NULL if they are not spaced out. */
static ps_t *source_buckets(const struct port *port)
{
	struct throttle *throttle = adapter_port_of(port)->throttle;

	if (!port_is_ethernet(port))
		return throttle ? throttle->next_becn_ps : NULL;
	if (!port->ethernet->next_cnp_ps)
		port->ethernet->next_cnp_ps = g_new0(ps_t, THROTTLE_SOURCE_BUCKETS);
	return port->ethernet->next_cnp_ps;
}

/* A datagram names its source. On a connection, only the queue pair knows it. */
static void notify_datagram_source(struct qp *qp, const struct frame *frame)
{
	if ((frame->bth->opcode & IB_SERVICE_MASK) != IB_UD || qp->number <= IB_QPN_GSI)
		return;

	const struct ud_address source = datagram_reply_address(frame, qp->port->settings.lmc);
	ps_t *next_ps = source_buckets(qp->port);
	unsigned bucket = (source.qpn << 8 ^ source.lid) % THROTTLE_SOURCE_BUCKETS;

	if (!next_ps || marked_becn_is_due(qp->port, &next_ps[bucket]))
		marked_notify(qp, &source);
}

enum drop marked_receive(struct qp *qp, const struct frame *frame, const struct pkt *pkt)
{
	struct throttle *throttle = adapter_port_of(qp->port)->throttle;

	if (pkt->marks & PKT_BECN) {
		qp->port->counters.rcv_becn++;
		if (throttle)
			throttle_slow_down(throttle, qp, frame);
	}
	if (frame->bth->opcode == IB_CNP)
		return DROP_NONE;
	if (pkt->marks & PKT_FECN) {
		qp->port->counters.rcv_fecn++;
		notify_datagram_source(qp, frame);
	}
	return qp->ops->receive_marked ? qp->ops->receive_marked(qp, frame, pkt)
				       : qp->ops->receive(qp, frame);
}
