/* Shortest paths to each switch that has hosts, by a breadth-first search from it. */
#include "control/assembly/ethernet.h"
#include "dataplane/ethernet/router.h"
#include "topo/speeds.h"

struct search {
	const struct topo *topo;
	const bool *is_dark;
	struct ecmp_table **tables; /* by node; NULL for one that gets no routes here */
	uint32_t *distances;	    /* by node, from the leaf; TOPO_NONE if it is not reached */
	GArray *reached;	    /* nodes, the nearest first */
	GArray *stations;	    /* on the leaf, as uint16_t */
};

/* Its node is TOPO_NONE unless the port has a link. */
static struct topo_end peer_of(const struct search *search, uint32_t node, unsigned port)
{
	const struct topo_end end = { node, port };
	uint32_t cable = topo_port_at(search->topo, end)->cable;

	if (!topo_port_links(search->topo, end) || (search->is_dark && search->is_dark[cable]))
		return (struct topo_end){ .node = TOPO_NONE };
	return topo_peer(search->topo, end);
}

static void route_own_stations(struct search *search, uint32_t leaf)
{
	struct ecmp_table *table = search->tables[leaf];

	g_array_set_size(search->stations, 0);
	for (unsigned port = 1; port <= search->topo->nodes[leaf].port_count; port++) {
		struct topo_end peer = peer_of(search, leaf, port);
		const struct topo_interface *interface =
			peer.node == TOPO_NONE ? NULL : topo_interface_at(search->topo, peer);

		if (!interface)
			continue;
		g_array_append_val(search->stations, interface->station);
		if (table)
			ecmp_table_route(
				table, interface->station,
				ecmp_table_add_group(table, &(uint8_t){ (uint8_t)port }, 1));
	}
}

static void reach(struct search *search, uint32_t node, uint32_t distance)
{
	search->distances[node] = distance;
	g_array_append_val(search->reached, node);
}

/* Reaches the switch's other neighbours, and returns how many `ports` lead to nearer ones. */
static unsigned visit(struct search *search, uint32_t node, uint8_t *ports)
{
	unsigned count = 0;

	for (unsigned port = 1; port <= search->topo->nodes[node].port_count; port++) {
		uint32_t peer = peer_of(search, node, port).node;

		if (peer == TOPO_NONE || search->topo->nodes[peer].type != TOPO_SWITCH)
			continue;
		if (search->distances[peer] == TOPO_NONE)
			reach(search, peer, search->distances[node] + 1);
		else if (search->distances[peer] < search->distances[node])
			ports[count++] = (uint8_t)port;
	}
	return count;
}

static void route_stations(const struct search *search, struct ecmp_table *table, unsigned group)
{
	for (unsigned i = 0; i < search->stations->len; i++)
		ecmp_table_route(table, g_array_index(search->stations, uint16_t, i), group);
}

static void route_to_leaf(struct search *search, uint32_t leaf)
{
	route_own_stations(search, leaf);
	if (!search->stations->len)
		return;
	memset(search->distances, 0xff, search->topo->node_count * sizeof(*search->distances));
	g_array_set_size(search->reached, 0);
	reach(search, leaf, 0);
	for (unsigned i = 0; i < search->reached->len; i++) {
		uint32_t node = g_array_index(search->reached, uint32_t, i);
		struct ecmp_table *table = search->tables[node];
		uint8_t ports[TOPO_MAX_PORTS];
		unsigned count = visit(search, node, ports);

		if (table && count)
			route_stations(search, table, ecmp_table_add_group(table, ports, count));
	}
}

/* False if no switch here needs any. */
static bool install_empty_tables(const struct search *search, struct node *const *nodes)
{
	bool has_any = false;

	for (uint32_t node = 0; node < search->topo->node_count; node++) {
		if (!nodes[node] || !topo_switch_is_ethernet(&search->topo->nodes[node]))
			continue;
		search->tables[node] = ecmp_table_new();
		router_install(switch_of(nodes[node]), search->tables[node]);
		has_any = true;
	}
	return has_any;
}

void assembly_ethernet_route(const struct topo *topo, struct node *const *nodes,
			     const bool *is_dark)
{
	g_autofree struct ecmp_table **tables = g_new0(struct ecmp_table *, topo->node_count);
	g_autofree uint32_t *distances = g_new(uint32_t, topo->node_count);
	g_autoptr(GArray) reached = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) stations = g_array_new(false, false, sizeof(uint16_t));
	struct search search = { topo, is_dark, tables, distances, reached, stations };

	if (!install_empty_tables(&search, nodes))
		return;
	for (uint32_t leaf = 0; leaf < topo->node_count; leaf++)
		if (topo_switch_is_ethernet(&topo->nodes[leaf]))
			route_to_leaf(&search, leaf);
}
