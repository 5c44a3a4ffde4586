/*
 * Discovery: outwards from the manager's port, by directed route, through switches only. A partial
 * sweep takes the same walk, but copies each node that is not suspect from the sweep before.
 */
#include "control/sm/internal.h"

static sm_handler on_node_info, on_port_info;

/* NULL in a full sweep. */
static struct sm_port *as_before(const struct sm *sm, const struct sm_port *port)
{
	struct sm_node *old = sm->is_partial ? sm_find_node(sm->subnet, port->node->guid) : NULL;

	return old && port->number <= old->port_count ? &old->ports[port->number] : NULL;
}

static bool leads_on(const struct sm *sm, const struct sm_port *port)
{
	return port->node->is_switch ? port->number != 0 : port == sm->found->own_port;
}

static void on_description(struct sm *sm, struct sm_port *port, const void *data)
{
	memcpy(port->node->description, data, NODE_DESCRIPTION_SIZE);
}

static void read_port(struct sm *sm, struct sm_port *port)
{
	sm_get(sm, port, UMAD_SM_ATTR_PORT_INFO, port->number, on_port_info);
}

static void read_switch_ports(struct sm *sm, struct sm_port *port, const void *data)
{
	port->node->info = *(const struct ib_switch_info *)data;
	for (unsigned number = 0; number <= port->node->port_count; number++)
		read_port(sm, &port->node->ports[number]);
}

/* A master clears PortStateChange before it reads the ports, so that no change falls between. */
static void on_switch_info(struct sm *sm, struct sm_port *port, const void *data)
{
	const struct ib_switch_info *info = data;

	if (!(info->life_state & SI_PORT_STATE_CHANGE) || sm->election.state != SM_MASTER) {
		read_switch_ports(sm, port, data);
		return;
	}
	/* If the walk starts over, nothing else will say that the switch has changed. */
	if (as_before(sm, port))
		as_before(sm, port)->node->is_suspect = true;
	sm_set(sm, port, UMAD_SM_ATTR_SWITCH_INFO, 0, info, sizeof(*info), read_switch_ports);
}

static void read_node(struct sm *sm, struct sm_port *end)
{
	struct sm_node *node = end->node;

	sm_get(sm, end, UMAD_SM_ATTR_NODE_DESC, 0, on_description);
	if (node->is_switch)
		sm_get(sm, end, UMAD_SM_ATTR_SWITCH_INFO, 0, on_switch_info);
	else
		read_port(sm, end);
}

/* Its cables are followed later, so that the walk stays breadth first and routes stay short. */
static void recall_port(struct sm *sm, struct sm_port *port, const struct sm_port *old)
{
	port->info = old->info;
	if (old->peer && old->peer->node->is_suspect)
		read_port(sm, port);
	else if (old->peer && leads_on(sm, port))
		g_queue_push_tail(&sm->trusted_cables, port);
	else if (leads_on(sm, port) && sm_port_state(port) != PORT_DOWN)
		sm->found->silent_ports++;
}

static void recall_node(struct sm *sm, struct sm_port *end, const struct sm_node *old)
{
	struct sm_node *node = end->node;

	node->is_recalled = true;
	node->info = old->info;
	memcpy(node->description, old->description, sizeof(node->description));
	for (unsigned number = end->number;
	     number <= (node->is_switch ? node->port_count : end->number); number++)
		recall_port(sm, &node->ports[number], &old->ports[number]);
}

/*
 * Each port of an adapter has its own route, because it is reached only by its own cable. `old` is
 * the node as it was, if it can be trusted to be so still.
 */
static void explore(struct sm *sm, struct sm_port *end, struct sm_port *through, uint64_t guid,
		    const struct sm_node *old)
{
	end->guid = guid;
	end->through = through;
	end->hops = through ? sm_end_port(through)->hops + 1 : 0;
	if (old)
		recall_node(sm, end, old);
	else
		read_node(sm, end);
}

/* True if that is the first way to the far end port. */
static bool join(struct sm_port *from, struct sm_port *port)
{
	from->peer = port;
	port->peer = from;
	return !sm_end_port(port)->guid;
}

static bool is_within_reach(struct sm *sm, const struct sm_port *port)
{
	if (sm_end_port(port)->hops < UMAD_SMP_MAX_HOPS - 1)
		return true;
	sm->found->silent_ports++;
	node_log(sm->port->node,
		 "subnet manager: port %u of " SM_NODE_FORMAT
		 " leads beyond the %u hops of a directed route",
		 port->number, SM_NODE_ARGS(port->node), UMAD_SMP_MAX_HOPS - 1);
	return false;
}

static void follow_trusted_cables(struct sm *sm)
{
	for (struct sm_port *from; (from = g_queue_pop_head(&sm->trusted_cables));) {
		if (from->peer || !is_within_reach(sm, from))
			continue;

		const struct sm_port *old = as_before(sm, from)->peer;
		struct sm_node *node = sm_find_node(sm->found, old->node->guid);

		if (!node)
			node = sm_subnet_add_node(sm->found, &old->node->node_info);
		if (join(from, &node->ports[old->number]))
			explore(sm, sm_end_port(from->peer), from, sm_end_port(old)->guid,
				old->node->is_suspect ? NULL : old->node);
	}
}

/* A link that is still active has not been down, so its far end is the same. */
static bool has_stayed_up(const struct sm_port *port, const struct sm_port *old)
{
	return sm_port_state(port) == PORT_ACTIVE && !old->is_newly_armed &&
	       !old->peer->is_newly_armed;
}

/* The trap from one end of a broken cable is often lost on that cable. */
static bool casts_new_suspicion(const struct sm_port *port, struct sm_port *old)
{
	if (!old || !old->peer || has_stayed_up(port, old) ||
	    (old->node->is_suspect && old->peer->node->is_suspect))
		return false;
	old->node->is_suspect = old->peer->node->is_suspect = true;
	return true;
}

static void on_port_info(struct sm *sm, struct sm_port *port, const void *data)
{
	struct sm_port *old = as_before(sm, port);

	port->info = *(const struct ib_port_info *)data;
	if (casts_new_suspicion(port, old)) {
		sm_discover(sm);
		return;
	}
	if (!leads_on(sm, port) || port->peer || sm_port_state(port) == PORT_DOWN)
		return;
	if (old && old->peer && has_stayed_up(port, old)) {
		g_queue_push_tail(&sm->trusted_cables, port);
		follow_trusted_cables(sm);
	} else if (is_within_reach(sm, port)) {
		sm_probe(sm, port, on_node_info);
	}
}

/* Both ends of a cable may be probed at once, and must then agree. */
static bool fits(const struct sm_node *node, const struct ib_node_info *info,
		 const struct sm_port *from)
{
	const struct sm_port *port = &node->ports[node_info_local_port(info)];

	return (!port->peer || port->peer == from) && (!from->peer || from->peer == port) &&
	       port != from;
}

static bool is_plausible(const struct sm_node *known, const struct ib_node_info *info,
			 const struct sm_port *from)
{
	unsigned number = node_info_local_port(info);

	if (number < 1 || number > info->port_count || info->port_count > NODE_PORTS_MAX)
		return false;
	return !known ||
	       (known->port_count == info->port_count &&
		known->is_switch == (info->node_type == NODE_SWITCH) && fits(known, info, from));
}

static void on_node_info(struct sm *sm, struct sm_port *from, const void *data)
{
	const struct ib_node_info *info = data;
	struct sm_node *node = sm_find_node(sm->found, be64toh(info->node_guid));

	if (from && !is_plausible(node, info, from)) {
		sm_fail(sm,
			"the node 0x%016" PRIx64 " beyond port %u of " SM_NODE_FORMAT
			" contradicts what was found before; two nodes may share that GUID",
			be64toh(info->node_guid), from->number, SM_NODE_ARGS(from->node));
		sm->found->is_in_doubt = true;
		return;
	}
	if (!node)
		node = sm_subnet_add_node(sm->found, info);

	struct sm_port *port = &node->ports[node_info_local_port(info)];

	if (!from)
		sm->found->own_port = port;
	if (!from || join(from, port))
		explore(sm, sm_end_port(port), from, be64toh(info->port_guid), NULL);
	else if (node->is_recalled)
		read_port(sm, port);
}

/* It may be called again at any time, to start over. */
void sm_discover(struct sm *sm)
{
	sm_window_cancel(sm);
	sm_subnet_free(sm->found);
	sm->found = sm_subnet_new();
	sm_probe(sm, NULL, on_node_info);
}
