/* Discovery: outwards from the manager's port, by directed route, through switches only. */
#include "control/sm/internal.h"

static sm_handler on_node_info;

static void on_description(struct sm *sm, struct sm_port *port, const void *data)
{
	memcpy(port->node->description, data, NODE_DESCRIPTION_SIZE);
}

static void on_switch_info(struct sm *sm, struct sm_port *port, const void *data)
{
	port->node->info = *(const struct ib_switch_info *)data;
}

static void on_port_info(struct sm *sm, struct sm_port *port, const void *data)
{
	bool leads_on = port->node->is_switch ? port->number != 0 : port == sm->found->own_port;

	port->info = *(const struct ib_port_info *)data;
	if (!leads_on || port->peer || sm_port_state(port) == PORT_DOWN)
		return;
	if (sm_end_port(port)->hops < UMAD_SMP_MAX_HOPS - 1) {
		sm_probe(sm, port, on_node_info);
		return;
	}
	sm->found->silent_ports++;
	node_log(sm->port->node,
		 "subnet manager: port %u of " SM_NODE_FORMAT
		 " leads beyond the %u hops of a directed route",
		 port->number, SM_NODE_ARGS(port->node), UMAD_SMP_MAX_HOPS - 1);
}

/* Each port of an adapter has its own route, because it is reached only by its own cable. */
static void explore(struct sm *sm, struct sm_port *end, const struct sm_port *through,
		    uint64_t guid)
{
	struct sm_node *node = end->node;

	end->guid = guid;
	end->through = through;
	end->hops = through ? sm_end_port(through)->hops + 1 : 0;
	sm_get(sm, end, UMAD_SM_ATTR_NODE_DESC, 0, on_description);
	if (!node->is_switch) {
		sm_get(sm, end, UMAD_SM_ATTR_PORT_INFO, end->number, on_port_info);
		return;
	}
	sm_get(sm, end, UMAD_SM_ATTR_SWITCH_INFO, 0, on_switch_info);
	for (unsigned number = 0; number <= node->port_count; number++)
		sm_get(sm, &node->ports[number], UMAD_SM_ATTR_PORT_INFO, number, on_port_info);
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
	bool is_first_visit = !node;

	if (from && !is_plausible(node, info, from)) {
		sm_fail(sm,
			"the node 0x%016" PRIx64 " beyond port %u of " SM_NODE_FORMAT
			" contradicts what was found before; two nodes may share that GUID",
			be64toh(info->node_guid), from->number, SM_NODE_ARGS(from->node));
		return;
	}
	if (!node)
		node = sm_subnet_add_node(sm->found, info);

	struct sm_port *port = &node->ports[node_info_local_port(info)];

	if (from) {
		is_first_visit |= !node->is_switch && !port->peer && port != sm->found->own_port;
		from->peer = port;
		port->peer = from;
	} else {
		sm->found->own_port = port;
	}
	if (is_first_visit)
		explore(sm, sm_end_port(port), from, be64toh(info->port_guid));
}

void sm_discover(struct sm *sm)
{
	sm->found = sm_subnet_new();
	sm_probe(sm, NULL, on_node_info);
}
