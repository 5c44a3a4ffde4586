#include "dataplane/adapter/limiter.h"

#include "dataplane/node/slowdown.h"

/* A queue pair has none until it is first delayed. */
struct limiter {
	struct qp *qp;
	ps_t ready_ps;
	struct timer timer;
	uint8_t sl; /* of the packet that waits */
};

static void resume(struct timer *timer)
{
	const struct limiter *limiter = owner_of(timer, struct limiter, timer);

	qp_wait_turn(limiter->qp, limiter->sl);
}

bool limiter_holds_back(struct qp *qp, const struct pkt *pkt)
{
	struct limiter *limiter = qp->limiter;
	struct node *node = qp->port->node;

	if (!limiter || limiter->ready_ps <= node_now(node))
		return false;
	limiter->sl = pkt->sl;
	if (!timer_is_running(&limiter->timer))
		node_timer_start(node, &limiter->timer, limiter->ready_ps - node_now(node));
	return true;
}

static ps_t wire_ps(const struct port *port, uint64_t bytes)
{
	return node_slowed_ps(port->node, link_serialise_ps(port->link.rate, bytes));
}

/* A driver that wakes late has its adapters send ahead, and a queue pair may catch up as far. */
static ps_t earliest_start_ps(const struct port *port)
{
	uint64_t bytes = (uint64_t)port->node->driver->send_ahead_blocks * FLOW_BLOCK_SIZE;
	ps_t now_ps = node_now(port->node);

	return now_ps - MIN(now_ps, wire_ps(port, bytes));
}

void limiter_charge(struct qp *qp, const struct pkt *pkt)
{
	struct rate_policy *policy = adapter_port_of(qp->port)->rate_policy;
	ps_t packet_ps = wire_ps(qp->port, pkt->size);
	ps_t delay_ps = policy->delay_ps(policy, qp, pkt, packet_ps);

	if (!delay_ps)
		return;
	if (!qp->limiter) {
		qp->limiter = g_new(struct limiter, 1);
		*qp->limiter = (struct limiter){ .qp = qp, .timer.fire = resume };
	}
	qp->limiter->ready_ps = ps_after(MAX(qp->limiter->ready_ps, earliest_start_ps(qp->port)),
					 packet_ps + delay_ps);
}

void limiter_clear(struct qp *qp)
{
	if (qp->limiter)
		node_timer_stop(qp->port->node, &qp->limiter->timer);
	g_clear_pointer(&qp->limiter, g_free);
	g_clear_pointer(&qp->rate_state, g_free);
}
