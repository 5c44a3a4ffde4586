#include "dataplane/adapter/throttle.h"

static bool is_by_sl(const struct throttle *throttle)
{
	return be16toh(throttle->setting.port_control) & CC_CONTROL_BY_SL;
}

/* NULL for a queue pair that has had no BECN. */
static struct ccti *ccti_of(struct throttle *throttle, const struct qp *qp, unsigned sl)
{
	return is_by_sl(throttle) ? &throttle->by_sl[sl] : qp->rate_state;
}

static void run_timer(struct ccti *ccti, const struct cc_sl_setting *setting,
		      const struct driver *driver)
{
	double period_ps =
		(double)(MAX(be16toh(setting->ccti_timer), 1) * CC_TICK_PS) * driver->slowdown;
	double steps = (double)(driver->now_ps - ccti->since_ps) / period_ps;

	if (steps + setting->ccti_min >= ccti->index) {
		*ccti = (struct ccti){ setting->ccti_min, driver->now_ps };
		return;
	}
	ccti->index -= (unsigned)steps;
	ccti->since_ps += (ps_t)((unsigned)steps * period_ps);
}

/* Management is never slowed down. */
static ps_t delay_ps(struct rate_policy *policy, struct qp *qp, const struct pkt *pkt,
		     ps_t packet_ps)
{
	struct throttle *throttle = owner_of(policy, struct throttle, policy);
	const struct cc_sl_setting *setting = &throttle->setting.sls[pkt->sl];
	struct ccti *ccti = ccti_of(throttle, qp, pkt->sl);

	if (qp->number <= IB_QPN_GSI)
		return 0;
	if (ccti)
		run_timer(ccti, setting, qp->port->node->driver);

	unsigned index = ccti ? ccti->index : setting->ccti_min;
	unsigned entry = throttle->table[MIN(index, throttle->ccti_limit)];

	return (packet_ps >> (entry >> CC_ENTRY_MULTIPLIER_BITS)) * (entry & CC_ENTRY_MULTIPLIER);
}

struct throttle *throttle_of(struct port *port)
{
	struct adapter_port *end = adapter_port_of(port);

	if (!end->throttle) {
		end->throttle = g_new0(struct throttle, 1);
		end->throttle->policy.delay_ps = delay_ps;
		end->rate_policy = &end->throttle->policy;
	}
	return end->throttle;
}

static void log_event(struct throttle *throttle, const struct qp *qp, const struct frame *frame)
{
	struct cc_ca_log *log = &throttle->log;
	unsigned sl = lrh_sl(frame->lrh);

	log->event_count = cc_count_one(log->event_count);
	log->sls |= htobe16((uint16_t)(1u << sl));
	log->events[throttle->next_event++ % CC_CA_EVENTS] = (struct cc_ca_event){
		.local_qpn_sl_service = htobe32(bth_qpn(frame->bth) << 8 | sl << 4),
		.local_lid = frame->lrh->dlid,
		.remote_lid = frame->lrh->slid,
		.timestamp = cc_timestamp(node_now(qp->port->node)),
	};
}

void throttle_slow_down(struct throttle *throttle, struct qp *qp, const struct frame *frame)
{
	unsigned sl = lrh_sl(frame->lrh);
	const struct cc_sl_setting *setting = &throttle->setting.sls[sl];

	if (!ccti_of(throttle, qp, sl))
		qp->rate_state = g_new0(struct ccti, 1);

	struct ccti *ccti = ccti_of(throttle, qp, sl);

	run_timer(ccti, setting, qp->port->node->driver);

	unsigned before = ccti->index;

	ccti->index = MIN(before + setting->ccti_increase, throttle->ccti_limit);
	if (before < setting->trigger_threshold && ccti->index >= setting->trigger_threshold)
		log_event(throttle, qp, frame);
}
