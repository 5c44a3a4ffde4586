#include "control/routing/tiers.h"

#include "topo/graph.h"

static struct topo_graph *bare_graph(const struct route_net *net)
{
	struct topo_graph *graph = topo_graph_new(net->count, net->graph->port_id_count);
	uint32_t count = 0;

	for (uint32_t sw = 0; sw < net->count; sw++) {
		route_foreach_link(link, &net->nodes[sw])
			graph->to[count++] = link->to;
		graph->first_link[sw + 1] = count;
		graph->weights[sw] = net->nodes[sw].end_port_count;
	}
	return graph;
}

static uint32_t *list_tiers(const struct route_net *net)
{
	uint32_t *tiers = g_new(uint32_t, net->count);

	for (uint32_t sw = 0; sw < net->count; sw++)
		tiers[sw] = net->nodes[sw].tier;
	return tiers;
}

void route_tiers_assign(struct route_net *net)
{
	g_autoptr(topo_graph) graph = bare_graph(net);
	g_autofree uint32_t *tiers = topo_graph_tiers(graph);

	for (uint32_t sw = 0; sw < net->count; sw++)
		net->nodes[sw].tier = tiers[sw];
}

char *route_tiers_misfit(const struct route_net *net)
{
	g_autoptr(topo_graph) graph = bare_graph(net);
	g_autofree uint32_t *tiers = list_tiers(net);

	return topo_graph_misfit(graph, tiers);
}

void route_tiers_drop_side_links(struct route_net *net)
{
	g_autoptr(topo_graph) graph = bare_graph(net);
	g_autofree uint32_t *tiers = list_tiers(net);
	g_autofree uint32_t *parts = topo_graph_parts(graph, tiers);

	for (uint32_t sw = 0; sw < net->count; sw++) {
		struct route_node *node = &net->nodes[sw];
		unsigned kept = 0;

		route_foreach_link(link, node)
			if (tiers[link->to] != tiers[sw] || parts[link->to] != parts[sw])
				node->links[kept++] = *link;
		node->link_count = kept;
	}
}
