#include "control/sm/subnet.h"

static void free_node(void *data)
{
	struct sm_node *node = data;

	if (node->is_switch) {
		g_byte_array_unref(node->lft);
		g_byte_array_unref(node->group_numbers);
		g_array_unref(node->groups);
		g_ptr_array_unref(node->mft);
	}
	g_free(node);
}

struct sm_subnet *sm_subnet_new(void)
{
	struct sm_subnet *subnet = g_new(struct sm_subnet, 1);

	*subnet = (struct sm_subnet){
		.nodes = g_ptr_array_new_with_free_func(free_node),
		.nodes_by_guid = g_hash_table_new(g_int64_hash, g_int64_equal),
		.end_ports = g_ptr_array_new(),
		.ports_by_guid = g_hash_table_new(g_int64_hash, g_int64_equal),
		.mtu_code = mtu_to_code(IB_MTU_MAX),
		.rate_mbps = UINT_MAX,
		.lid_count = IB_LID_UNICAST_MAX + 1,
		.mlid_count = IB_LID_PERMISSIVE - IB_LID_MULTICAST_BASE,
	};
	return subnet;
}

void sm_subnet_free(struct sm_subnet *subnet)
{
	if (!subnet)
		return;
	g_free(subnet->routed);
	g_clear_pointer(&subnet->plan, route_plan_free);
	g_clear_pointer(&subnet->graph, route_graph_free);
	g_hash_table_unref(subnet->ports_by_guid);
	g_ptr_array_unref(subnet->end_ports);
	g_hash_table_unref(subnet->nodes_by_guid);
	g_ptr_array_unref(subnet->nodes);
	g_free(subnet);
}

struct sm_node *sm_subnet_add_node(struct sm_subnet *subnet, const struct ib_node_info *info)
{
	struct sm_node *node =
		g_malloc0(sizeof(*node) + (info->port_count + 1) * sizeof(*node->ports));

	node->guid = be64toh(info->node_guid);
	node->is_switch = info->node_type == NODE_SWITCH;
	node->port_count = info->port_count;
	node->node_info = *info;
	for (unsigned number = 0; number <= info->port_count; number++)
		node->ports[number] = (struct sm_port){ .node = node, .number = (uint8_t)number };
	if (node->is_switch) {
		node->lft = g_byte_array_new();
		node->group_numbers = g_byte_array_new();
		node->groups = g_array_new(false, true, sizeof(struct ib_port_mask));
		node->mft = g_ptr_array_new_with_free_func(g_free);
	}
	g_ptr_array_add(subnet->nodes, node);
	g_hash_table_insert(subnet->nodes_by_guid, &node->guid, node);
	return node;
}

unsigned sm_link_mtu_code(const struct sm_port *port)
{
	const struct sm_port *peer = port->peer ? port->peer : port;

	return MIN(bits_get(port->info.reply_mtu_cap, PI_MTU_CAP),
		   bits_get(peer->info.reply_mtu_cap, PI_MTU_CAP));
}

static void admit_port(struct sm_subnet *subnet, struct sm_port *port)
{
	if (port->peer && (port->node->has_failed || port->peer->node->has_failed))
		port->peer = NULL;
	if (port->peer) {
		subnet->mtu_code = MIN(subnet->mtu_code, sm_link_mtu_code(port));
		subnet->rate_mbps = MIN(subnet->rate_mbps, port_info_rate_mbps(&port->info));
	}
	if (!port->node->has_failed && port == sm_end_port(port) && sm_port_state(port)) {
		g_ptr_array_add(subnet->end_ports, port);
		g_hash_table_insert(subnet->ports_by_guid, &port->guid, port);
	}
}

static void admit_node(struct sm_subnet *subnet, struct sm_node *node)
{
	for (unsigned number = 0; number <= node->port_count; number++)
		admit_port(subnet, &node->ports[number]);
	if (node->is_switch && !node->has_failed) {
		subnet->switch_count++;
		subnet->lid_count = MIN(subnet->lid_count, be16toh(node->info.linear_fdb_cap));
		subnet->mlid_count = MIN(subnet->mlid_count, be16toh(node->info.multicast_fdb_cap));
	}
}

static int compare_end_ports(const void *left, const void *right)
{
	const struct sm_port *a = *(struct sm_port *const *)left;
	const struct sm_port *b = *(struct sm_port *const *)right;

	if (a->node->is_switch != b->node->is_switch)
		return a->node->is_switch ? 1 : -1;
	return (a->guid > b->guid) - (a->guid < b->guid);
}

void sm_subnet_close(struct sm_subnet *subnet)
{
	for (unsigned i = 0; i < subnet->nodes->len; i++)
		admit_node(subnet, subnet->nodes->pdata[i]);
	g_ptr_array_sort(subnet->end_ports, compare_end_ports);
}

static bool have_like_peers(const struct sm_port *a, const struct sm_port *b)
{
	if (!a->peer || !b->peer)
		return a->peer == b->peer;
	return a->peer->node->guid == b->peer->node->guid && a->peer->number == b->peer->number;
}

static bool end_ports_are_alike(const struct sm_port *a, const struct sm_port *b)
{
	if (a->guid != b->guid || a->lid != b->lid || a->lmc != b->lmc || a->number != b->number ||
	    a->node->port_count != b->node->port_count)
		return false;
	for (unsigned number = 1; a->node->is_switch && number <= a->node->port_count; number++)
		if (!have_like_peers(&a->node->ports[number], &b->node->ports[number]))
			return false;
	return have_like_peers(a, b);
}

bool sm_subnets_are_alike(const struct sm_subnet *a, const struct sm_subnet *b)
{
	if (!a || !b || a->end_ports->len != b->end_ports->len)
		return false;
	for (unsigned i = 0; i < a->end_ports->len; i++)
		if (!end_ports_are_alike(a->end_ports->pdata[i], b->end_ports->pdata[i]))
			return false;
	return true;
}

void sm_subnet_adopt_routes(struct sm_subnet *subnet, struct route_graph *graph,
			    struct route_plan *plan)
{
	subnet->graph = graph;
	subnet->plan = plan;
	subnet->routed = g_new(struct sm_port *, subnet->end_ports->len);
	for (unsigned i = 0; i < subnet->end_ports->len; i++) {
		struct sm_port *port = subnet->end_ports->pdata[i];

		if (port->node->is_switch) {
			port->route_index = route_graph_find_switch(graph, port->node->guid);
			subnet->routed[port->route_index] = port;
		} else {
			port->route_index = route_graph_find_end_port(graph, port->guid);
			subnet->routed[graph->switch_count + port->route_index] = port;
		}
	}
}

struct sm_node *sm_find_node(const struct sm_subnet *subnet, uint64_t guid)
{
	return subnet ? g_hash_table_lookup(subnet->nodes_by_guid, &guid) : NULL;
}

struct sm_port *sm_find_port(const struct sm_subnet *subnet, uint64_t guid)
{
	return subnet ? g_hash_table_lookup(subnet->ports_by_guid, &guid) : NULL;
}

struct sm_port *sm_find_gid(const struct sm_subnet *subnet, const union ib_gid *gid)
{
	struct sm_port *port = sm_find_port(subnet, be64toh(gid->guid));

	return port && port->lid && be64toh(gid->prefix) == IB_GID_PREFIX_DEFAULT ? port : NULL;
}

struct sm_port *sm_find_lid(const struct sm_subnet *subnet, uint16_t lid)
{
	struct route_place owner = route_lid_owner(subnet->graph, lid);

	if (owner.kind == ROUTE_NOTHING)
		return NULL;
	return subnet->routed[owner.index +
			      (owner.kind == ROUTE_SWITCH ? 0 : subnet->graph->switch_count)];
}
