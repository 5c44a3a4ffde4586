/*
 * Whether the cables stayed as they were found while SMPs were sent. A directed route names ports
 * and not nodes, so an SMP that crosses a cable that has just been moved is taken by the wrong
 * node, which answers as the right one would. Each link that has carried one must therefore be
 * shown to have stayed up. If one is not, the next sweep trusts nothing that was read or set.
 */
#include "control/sm/internal.h"

void sm_note_route(struct sm *sm, struct sm_port *through)
{
	struct sm_subnet *subnet = sm->found ? sm->found : sm->subnet;

	for (struct sm_port *port = through; port && !port->is_unproven;
	     port = sm_end_port(port)->through) {
		port->is_unproven = port->node->has_unproven_links = true;
		subnet->unproven_links++;
	}
}

static void prove(struct sm *sm, struct sm_port *port)
{
	sm->subnet->unproven_links -= port->is_unproven;
	port->is_unproven = port->is_newly_armed = false;
}

static void on_port_info(struct sm *sm, struct sm_port *port, const void *data)
{
	if (bits_get(((const struct ib_port_info *)data)->speed_state, PI_STATE) == PORT_ACTIVE)
		prove(sm, port);
}

/* A link that has been down is in Init, unless it was armed since, even in mistake for another. */
static void on_switch_info(struct sm *sm, struct sm_port *end, const void *data)
{
	struct sm_node *node = end->node;
	bool has_changed = ((const struct ib_switch_info *)data)->life_state & SI_PORT_STATE_CHANGE;
	bool has_armed = sm->is_sweeping && sm->subnet->has_armed_ports;

	node->has_unproven_links = false;
	if (has_changed)
		sm_suspect(sm, end->lid);
	for (struct sm_port *port = end + 1; port <= &node->ports[node->port_count]; port++) {
		if (!has_changed && !sm->subnet->is_taken_over)
			prove(sm, port);
		else if (port->is_unproven && !has_armed)
			sm_get(sm, port, UMAD_SM_ATTR_PORT_INFO, port->number, on_port_info);
	}
}

static void recheck(struct sm *sm, bool asks_every_switch)
{
	if (!sm->own_link_has_changed)
		prove(sm, sm->subnet->own_port);
	for (uint32_t index = 0; index < sm->subnet->graph->switch_count; index++) {
		struct sm_node *node = sm_routed_switch(sm->subnet, index);

		if (asks_every_switch || node->has_unproven_links)
			sm_get(sm, node->ports, UMAD_SM_ATTR_SWITCH_INFO, 0, on_switch_info);
	}
}

void sm_recheck_update(struct sm *sm)
{
	if (sm->subnet->unproven_links)
		recheck(sm, false);
}

/* The far end had yet to notice when it was read, so the tables still use that cable. */
static bool has_half_a_link(const struct sm_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (node->ports[number].peer && sm_port_state(&node->ports[number]) == PORT_DOWN)
			return true;
	return false;
}

static bool was_managed(const struct sm_subnet *subnet)
{
	for (unsigned i = 0; i < subnet->end_ports->len; i++)
		if (((const struct sm_port *)subnet->end_ports->pdata[i])->was_managed)
			return true;
	return false;
}

/*
 * Every switch is asked, because a trap can be lost for good while tables are out of date. Once
 * they fit the cables, the switch nearest to any change has a way to the manager.
 */
void sm_recheck_sweep(struct sm *sm)
{
	/* One that took over has cleared PortStateChange late, and may have missed a change. */
	sm->subnet->is_taken_over = !sm->began_as_master && (sm->sweeps || was_managed(sm->subnet));
	sm->sweep_is_wanted |= sm->subnet->is_taken_over;
	for (uint32_t index = 0; index < sm->subnet->graph->switch_count; index++) {
		const struct sm_node *node = sm_routed_switch(sm->subnet, index);

		if (has_half_a_link(node))
			sm_suspect(sm, node->ports[0].lid);
	}
	recheck(sm, true);
}
