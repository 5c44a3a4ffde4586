/* Setting up congestion control. Its MADs are routed by LID, so the ports must be active. */
#include "control/sm/congestion_plan.h"
#include "control/sm/internal.h"

static bool faces_adapter(const struct sm_port *port)
{
	return port->peer && !port->peer->node->is_switch;
}

/* A host that takes packets too slowly is a root of congestion, though its port has no credit. */
static void set_switch(struct sm *sm, struct sm_node *node, const struct congestion_plan *plan)
{
	struct cc_switch_setting setting = {
		.control_map = htobe32(CC_HAS_VICTIM_MASK | CC_HAS_THRESHOLD | CC_HAS_MARKING_RATE),
		.threshold = bits_of(CC_THRESHOLD, plan->threshold),
		.packet_blocks = plan->packet_blocks,
		.marking_rate = htobe16(plan->marking_rate),
	};
	bool has_news = node->ports[0].is_new;

	for (unsigned number = 1; number <= node->port_count; number++) {
		if (!faces_adapter(&node->ports[number]))
			continue;
		ib_port_mask_add(&setting.victims, number);
		has_news |= node->ports[number].peer->is_new;
	}
	if (has_news)
		sm_set_congestion(sm, &node->ports[0], CC_ATTR_SWITCH_SETTING, 0, &setting,
				  sizeof(setting));
}

static void set_adapter(struct sm *sm, struct sm_port *port, const struct congestion_plan *plan)
{
	struct cc_ca_setting setting = { .control_map = UINT16_MAX };
	struct cc_table_block block = { .ccti_limit = htobe16(CONGESTION_TABLE_SIZE - 1) };

	for (unsigned sl = 0; sl < IB_SL_COUNT; sl++)
		setting.sls[sl] = (struct cc_sl_setting){
			.ccti_timer = htobe16(plan->ccti_timer),
			.ccti_increase = plan->ccti_increase,
			.trigger_threshold = plan->trigger_threshold,
		};
	for (unsigned i = 0; i < CONGESTION_TABLE_SIZE; i++)
		block.entries[i] = htobe16(plan->table[i]);
	sm_set_congestion(sm, port, CC_ATTR_CA_SETTING, 0, &setting, sizeof(setting));
	sm_set_congestion(sm, port, CC_ATTR_TABLE, 0, &block, sizeof(block));
}

void sm_set_congestion_control(struct sm *sm)
{
	const GPtrArray *ends = sm->subnet->end_ports;

	if (!sm->policy.congestion_control)
		return;

	const struct congestion_plan plan = congestion_plan_for(sm->subnet->rate_mbps);

	for (unsigned i = 0; i < ends->len; i++) {
		struct sm_port *port = ends->pdata[i];

		if (port->lid && port->node->is_switch)
			set_switch(sm, port->node, &plan);
		else if (port->lid && port->is_new && sm_port_state(port) == PORT_ACTIVE)
			set_adapter(sm, port, &plan);
	}
}
