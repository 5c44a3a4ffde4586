#include "control/routing/trees.h"

#include <string.h>

static bool is_root(const struct route_net *net, uint32_t sw)
{
	route_foreach_link(link, &net->nodes[sw])
		if (net->nodes[link->to].rank < net->nodes[sw].rank)
			return false;
	return true;
}

struct route_trees *route_trees_new(struct route_choices *choices)
{
	const struct route_net *net = choices->net;
	struct route_trees *trees = g_new(struct route_trees, 1);
	uint32_t count = 0;

	trees->order = g_new(uint32_t, net->count);
	trees->port_counts = g_new0(uint8_t, net->count);
	trees->ports = g_new(uint8_t, net->graph->port_id_count);
	for (uint32_t root = 0; root < net->count; root++) {
		if (!is_root(net, root))
			continue;
		route_choices_find(choices, root);
		trees->order[count++] = root;
		for (uint32_t i = 1; i < choices->count; i++) {
			uint32_t sw = choices->order[i];

			trees->order[count++] = sw;
			trees->port_counts[sw] = choices->port_counts[sw];
			memcpy(&trees->ports[route_port_id(net->graph, sw, 0)],
			       route_choices_at(choices, sw), choices->port_counts[sw]);
		}
	}
	return trees;
}

void route_trees_free(struct route_trees *trees)
{
	g_free(trees->order);
	g_free(trees->port_counts);
	g_free(trees->ports);
	g_free(trees);
}
