#include "control/routing/net.h"

/* `seen` counts the links to each switch; it is all zero before and after. */
static void collect_links(const struct route_graph *graph, uint32_t sw, struct route_node *node,
			  uint8_t *seen)
{
	for (unsigned port = 1; port <= graph->switches[sw].port_count; port++) {
		struct route_place peer = route_peer(graph, sw, port);

		if (peer.kind == ROUTE_SWITCH && peer.index != sw)
			node->links[node->link_count++] =
				(struct route_link){ peer.index, port, seen[peer.index]++ };
	}
	route_foreach_link(link, node)
		seen[link->to] = 0;
}

struct route_net *route_net_new(const struct route_graph *graph)
{
	struct route_net *net = g_new(struct route_net, 1);
	g_autofree uint8_t *seen = g_new0(uint8_t, graph->switch_count);
	size_t link_count = 0;

	net->graph = graph;
	net->count = graph->switch_count;
	net->nodes = g_new0(struct route_node, net->count);
	net->links = g_new(struct route_link, graph->port_id_count);
	for (uint32_t sw = 0; sw < net->count; sw++) {
		struct route_node *node = &net->nodes[sw];

		node->end_port_count = graph->switches[sw].end_port_count;
		node->links = &net->links[link_count];
		collect_links(graph, sw, node, seen);
		link_count += node->link_count;
	}
	return net;
}

void route_net_free(struct route_net *net)
{
	g_free(net->nodes);
	g_free(net->links);
	g_free(net);
}

void route_net_forget(const struct route_net *net, uint32_t *distance)
{
	for (uint32_t sw = 0; sw < net->count; sw++)
		distance[sw] = ROUTE_FAR;
}

uint32_t route_net_search(const struct route_net *net, uint32_t *queue, uint32_t count,
			  uint32_t *distance)
{
	for (uint32_t head = 0; head < count && count < net->count; head++) {
		route_foreach_link(link, &net->nodes[queue[head]]) {
			if (distance[link->to] != ROUTE_FAR)
				continue;
			distance[link->to] = distance[queue[head]] + 1;
			queue[count++] = link->to;
		}
	}
	return count;
}

static int compare_tiers(const void *a, const void *b, void *data)
{
	const struct route_node *nodes = data;

	return (int)nodes[*(const uint32_t *)a].tier - (int)nodes[*(const uint32_t *)b].tier;
}

GArray *route_net_by_tier(const struct route_net *net)
{
	GArray *switches = g_array_sized_new(false, false, sizeof(uint32_t), net->count);

	for (uint32_t sw = 0; sw < net->count; sw++)
		g_array_append_val(switches, sw);
	g_array_sort_with_data(switches, compare_tiers, net->nodes);
	return switches;
}
