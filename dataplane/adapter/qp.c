/* Queue pair numbers and multicast attachments. */
#include "dataplane/adapter/internal.h"
#include "dataplane/adapter/limiter.h"

/*
 * A number is a slot in the adapter's table under a generation, so that a stray packet for a
 * closed queue pair does not reach the next one in its slot.
 */
enum {
	FIRST_SLOT = 0x10,
	GENERATIONS = 0xff, /* one short of all, which keeps clear of the multicast QPN */
};

static unsigned first_generation(const struct adapter *adapter)
{
	node_foreach_port(port, &adapter->node)
		if (adapter_port_of(port)->outside || adapter_port_of(port)->is_adaptive)
			return QP_OUTSIDE_LIMIT >> QP_SLOT_BITS;
	return 0;
}

static bool take_number(struct adapter *adapter, struct qp *qp)
{
	unsigned slot = FIRST_SLOT, first = first_generation(adapter);

	while (slot < adapter->qps->len && adapter->qps->pdata[slot])
		slot++;
	if (slot == QP_SLOT_COUNT)
		return false;
	if (slot >= adapter->qps->len)
		g_ptr_array_set_size(adapter->qps, (int)slot + 1);
	adapter->qps->pdata[slot] = qp;
	qp->number = (first + adapter->qps_made++ % (GENERATIONS - first)) << QP_SLOT_BITS | slot;
	return true;
}

bool qp_open(struct qp *qp, const struct qp_ops *ops, struct port *port, uint32_t number)
{
	struct adapter_port *end = adapter_port_of(port);

	*qp = (struct qp){ .ops = ops, .port = port, .number = number };
	if (number == QP_ANY_NUMBER)
		return take_number(adapter_of(port->node), qp);
	assert(number <= IB_QPN_GSI || number == QP_OUTSIDE);

	struct qp **place = number == QP_OUTSIDE ? &end->outside : &end->special[number];

	if (*place)
		return false;
	*place = qp;
	return true;
}

/* From one group, or from all if `mgid` is NULL. */
static void detach(struct qp *qp, const union ib_gid *mgid)
{
	GArray *attachments = adapter_port_of(qp->port)->attachments;

	for (unsigned i = attachments->len; i--;) {
		const struct attachment *attachment =
			&g_array_index(attachments, struct attachment, i);

		if (attachment->qp == qp && (!mgid || gids_equal(&attachment->mgid, mgid)))
			g_array_remove_index(attachments, i);
	}
}

void qp_close(struct qp *qp)
{
	detach(qp, NULL);
	send_leave_line(qp);
	limiter_clear(qp);
	if (qp->number <= IB_QPN_GSI)
		adapter_port_of(qp->port)->special[qp->number] = NULL;
	else if (qp->number == QP_OUTSIDE)
		adapter_port_of(qp->port)->outside = NULL;
	else
		adapter_of(qp->port->node)->qps->pdata[qp->number % QP_SLOT_COUNT] = NULL;
}

void qp_move(struct qp *qp, struct port *port)
{
	const GArray *attachments = adapter_port_of(qp->port)->attachments;

	assert(qp->number > IB_QPN_GSI && port->node == qp->port->node);
	if (port == qp->port)
		return;
	for (unsigned i = 0; i < attachments->len; i++) {
		struct attachment attachment = g_array_index(attachments, struct attachment, i);

		if (attachment.qp == qp)
			g_array_append_val(adapter_port_of(port)->attachments, attachment);
	}
	detach(qp, NULL);
	send_leave_line(qp);
	limiter_clear(qp);
	qp->port = port;
}

struct qp *qp_find(const struct adapter_port *end, uint32_t number)
{
	if (unlikely(number <= IB_QPN_GSI))
		return end->special[number];

	const GPtrArray *qps = adapter_of(end->port->node)->qps;
	struct qp *qp =
		number % QP_SLOT_COUNT < qps->len ? qps->pdata[number % QP_SLOT_COUNT] : NULL;

	return qp && qp->number == number && qp->port == end->port ? qp : NULL;
}

void qp_attach(struct qp *qp, const union ib_gid *mgid)
{
	struct attachment attachment = { *mgid, qp };

	detach(qp, mgid);
	g_array_append_val(adapter_port_of(qp->port)->attachments, attachment);
}

void qp_detach(struct qp *qp, const union ib_gid *mgid)
{
	detach(qp, mgid);
}
