/* What a packet touches of an adapter on its way to or from a queue pair, for a scout. */
#include "dataplane/link/scouting.h"

#include "dataplane/adapter/internal.h"

static void ask_qp(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct qp *qp = object;

	if (qp->ops->scout)
		qp->ops->scout(scout, qp, pkt);
}

static void to_qp(struct scout *scout, const struct qp *qp, const struct pkt *pkt)
{
	if (!qp)
		return;
	scout_fetch(qp);
	scout_then(scout, ask_qp, qp, pkt);
}

static void to_first_in_line(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct adapter_port *end = object;

	if (end->waiting_lanes)
		to_qp(scout, TAILQ_FIRST(&end->lines[__builtin_ctz(end->waiting_lanes)]), NULL);
}

static void through_slot(struct scout *scout, const void *slot, const struct pkt *pkt)
{
	to_qp(scout, *(void *const *)slot, pkt);
}

/* A packet with a GRH is taken for one without, which only fetches in vain. */
static void to_slot(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const GPtrArray *qps = object;
	const struct ib_bth *bth = (const struct ib_bth *)(pkt->bytes + sizeof(struct ib_lrh));

	if (pkt->size < sizeof(struct ib_lrh) + sizeof(*bth))
		return;

	unsigned slot = bth_qpn(bth) % QP_SLOT_COUNT;

	if (slot >= qps->len)
		return;
	scout_fetch(&qps->pdata[slot]);
	scout_then(scout, through_slot, &qps->pdata[slot], pkt);
}

void adapter_scout(struct scout *scout, const struct port *port, const struct pkt *pkt)
{
	const struct adapter_port *end = adapter_port_of(port);
	const GPtrArray *qps = adapter_of(port->node)->qps;

	scout_fetch(port->settings.pkeys);
	scout_fetch(&port->link);
	if (port->has_senders)
		scout_fetch_all(end, offsetof(struct adapter_port, local));
	if (!pkt) {
		scout_then(scout, to_first_in_line, end, NULL);
		return;
	}
	scout_fetch_all(end, offsetof(struct adapter_port, attachments));
	scout_fetch(port->driver_state);
	scout_fetch_all(pkt->bytes, PKT_HOLLOW_SIZE);
	scout_fetch(qps);
	scout_then(scout, to_slot, qps, pkt);
}
