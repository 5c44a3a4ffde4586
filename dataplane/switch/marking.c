#include "dataplane/switch/marking.h"

struct marking *marking_of(struct ib_switch *sw)
{
	size_t rules_size = (sw->node.identity.port_count + 1u) * sizeof(struct marking_rule);

	if (!sw->marking) {
		sw->marking = g_malloc0(sizeof(*sw->marking) + rules_size);
		sw->marking->rng.state = sw->node.identity.guid;
	}
	return sw->marking;
}

static bool is_over_threshold(const struct marking_rule *rule, const struct lane *lane)
{
	unsigned steps = CC_THRESHOLD_STEPS - rule->threshold;

	return rule->threshold &&
	       lane->queued_blocks > steps * (FLOW_WINDOW_BLOCKS / CC_THRESHOLD_STEPS);
}

/* A victim of congestion further on spends each credit as it comes. The root has some to spare. */
static bool is_root(const struct lane *lane)
{
	return lane_credit(lane) >= FLOW_WINDOW_BLOCKS / 4;
}

/* Marks are drawn by lot, since every nth packet could be the same flow's each time. */
static bool is_chosen(struct marking *marking, const struct marking_rule *rule,
		      const struct pkt *pkt)
{
	return !(pkt->marks & PKT_FECN) && !lid_is_multicast(pkt->dlid) &&
	       flow_blocks(pkt->size) >= rule->packet_blocks &&
	       rng_below(&marking->rng, rule->rate + 1u) == 0;
}

static void log_event(struct marking *marking, const struct port *output, const struct pkt *pkt)
{
	struct cc_switch_log *log = &marking->log;

	log->event_count = cc_count_one(log->event_count);
	ib_port_mask_add(&log->ports, output->number);
	log->events[marking->next_event++ % CC_SWITCH_EVENTS] = (struct cc_switch_event){
		.slid = ((const struct ib_lrh *)pkt->bytes)->slid,
		.dlid = htobe16(pkt->dlid),
		.sl = htobe32((uint32_t)pkt->sl << 28),
		.timestamp = cc_timestamp(node_now(output->node)),
	};
}

/* The marks go on the packets that leave next, so that the news does not wait in the queue. */
void marking_judge(struct marking *marking, struct port *output, unsigned vl, unsigned count)
{
	const struct marking_rule *rule = &marking->rules[output->number];
	const struct lane *lane = &output->lanes[vl];

	if (!is_over_threshold(rule, lane) ||
	    !(is_root(lane) || ib_port_mask_has(&marking->victims, output->number)))
		return;
	for (unsigned i = 0; i < count; i++) {
		struct pkt *pkt = &queue_at(&lane->queue, i)->pkt;

		if (!is_chosen(marking, rule, pkt))
			continue;
		pkt->marks |= PKT_FECN;
		output->counters.xmit_fecn++;
		log_event(marking, output, pkt);
	}
}
