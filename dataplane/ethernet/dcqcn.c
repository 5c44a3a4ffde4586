/*
 * After Zhu and others, "Congestion control for large-scale RDMA deployments" (2015). Rates are
 * shares of the link's. No timer runs: a queue pair catches up on its periods when it is looked at.
 */
#include "dataplane/ethernet/dcqcn.h"

#include "dataplane/adapter/limiter.h"
#include "dataplane/node/slowdown.h"

#define ALPHA_GAIN (1.0 / 16)
#define ADDITIVE_STEP 0.002
#define HYPER_STEP 0.005
#define RATE_MIN 0.0001

enum {
	/* Periods are the time of so much on the link, since ECN's thresholds are in bytes too. */
	ALPHA_PERIOD_BYTES = 2 << 20,
	INCREASE_PERIOD_BYTES = 320 << 10,
	/* Periods of fast recovery, and then of additive increase, before the steps grow. */
	STAGE_PERIODS = 5
};

/* A queue pair has none until its first CNP. */
struct dcqcn {
	double rate, target;
	double alpha; /* how congested its path has lately been, from 0 to 1 */
	ps_t cut_ps;
	uint64_t periods; /* of increase, since then */
};

static uint64_t periods_since_cut(const struct qp *qp, unsigned period_bytes)
{
	const struct dcqcn *state = qp->rate_state;
	const struct port *port = qp->port;

	return (node_now(port->node) - state->cut_ps) /
	       node_slowed_ps(port->node, link_serialise_ps(port->link.rate, period_bytes));
}

static void increase(struct dcqcn *state)
{
	if (++state->periods > STAGE_PERIODS)
		state->target +=
			state->periods > UINT64_C(2) * STAGE_PERIODS ? HYPER_STEP : ADDITIVE_STEP;
	state->rate = MIN((state->rate + state->target) / 2, 1);
}

/* As a share of the link's. */
static double current_rate(struct qp *qp)
{
	struct dcqcn *state = qp->rate_state;

	if (!state)
		return 1;

	uint64_t periods = periods_since_cut(qp, INCREASE_PERIOD_BYTES);

	while (state->periods < periods && state->rate < 1)
		increase(state);
	return state->rate;
}

/* By squaring, with plain multiplications, which round alike on every machine. */
static double decayed(double alpha, uint64_t periods)
{
	double factor = 1 - ALPHA_GAIN;

	for (; periods; periods /= 2) {
		alpha *= periods % 2 ? factor : 1;
		factor *= factor;
	}
	return alpha;
}

/* Cuts in a row keep the first one's target, or a long queue's marks would leave no way back. */
void dcqcn_slow_down(struct qp *qp)
{
	const struct node *node = qp->port->node;
	double rate = current_rate(qp);

	if (!qp->rate_state) {
		const struct dcqcn first = { 1, 1, 1, node_now(node), 0 };

		qp->rate_state = g_memdup2(&first, sizeof(first));
	}

	struct dcqcn *state = qp->rate_state;
	double alpha = decayed(state->alpha, periods_since_cut(qp, ALPHA_PERIOD_BYTES));

	*state = (struct dcqcn){
		.rate = MAX(rate * (1 - alpha / 2), RATE_MIN),
		.target = state->periods ? rate : state->target,
		.alpha = (1 - ALPHA_GAIN) * alpha + ALPHA_GAIN,
		.cut_ps = node_now(node),
	};
}

static ps_t delay_ps(struct rate_policy *policy, struct qp *qp, const struct pkt *pkt,
		     ps_t packet_ps)
{
	return ps_stretch(packet_ps, 1 / current_rate(qp) - 1);
}

void dcqcn_enable(struct port *port)
{
	/* It is never written: all state is the queue pairs'. */
	static struct rate_policy policy = { delay_ps };

	adapter_port_of(port)->rate_policy = &policy;
}
