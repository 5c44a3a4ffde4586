#include "control/routing/shape.h"

#include "topo/graph.h"

#include <stdlib.h>

/* Beyond any destination number that matters, and far from overflow. */
#define MAX_STRIDE (1u << 20)

/*
 * Unites `sw` with its neighbours in other tiers, and makes it the label of their set. ROUTE_FAR
 * marks a switch that is in no set yet.
 */
static void join_set(const struct route_net *net, uint32_t *sets, uint32_t sw)
{
	sets[sw] = sw;
	route_foreach_link(link, &net->nodes[sw])
		if (sets[link->to] != ROUTE_FAR && net->nodes[link->to].tier != net->nodes[sw].tier)
			sets[topo_find_set(sets, link->to)] = sw;
}

/* Joins the tier that starts at `order[first]`, and returns where the next one starts. */
static uint32_t join_tier(const struct route_net *net, uint32_t *sets, const uint32_t *order,
			  uint32_t first)
{
	uint32_t end = first;

	while (end < net->count && net->nodes[order[end]].tier == net->nodes[order[first]].tier)
		join_set(net, sets, order[end++]);
	return end;
}

static int compare_sets(const void *a, const void *b, void *sets)
{
	return (int)topo_find_set(sets, *(const uint32_t *)a) -
	       (int)topo_find_set(sets, *(const uint32_t *)b);
}

/* Sets `pod`, and returns the leaves with those of each pod, at every tier, next to each other. */
static GArray *find_pods(struct route_net *net, const uint32_t *upwards)
{
	GArray *leaves = g_array_new(false, false, sizeof(uint32_t));
	g_autofree uint32_t *sets = g_new(uint32_t, net->count);

	route_net_forget(net, sets);
	for (uint32_t first = 0, end; first < net->count; first = end) {
		end = join_tier(net, sets, upwards, first);
		for (uint32_t i = first; i < end; i++)
			net->nodes[upwards[i]].pod = topo_find_set(sets, upwards[i]);
		if (first == 0)
			g_array_append_vals(leaves, upwards, end);
		/* The sort is stable, so smaller pods stay together within larger ones. */
		g_array_sort_with_data(leaves, compare_sets, sets);
	}
	return leaves;
}

/* A plane is shared by the switches of a tier that are joined above it. */
static uint32_t *find_planes(const struct route_net *net, const uint32_t *upwards)
{
	uint32_t *planes = g_new(uint32_t, net->count);
	g_autofree uint32_t *sets = g_new(uint32_t, net->count);
	g_autofree uint32_t *downwards = g_new0(uint32_t, net->count);

	for (uint32_t i = 0; i < net->count; i++)
		downwards[i] = upwards[net->count - 1 - i];
	route_net_forget(net, sets);
	for (uint32_t first = 0, end; first < net->count; first = end) {
		end = join_tier(net, sets, downwards, first);
		for (uint32_t i = first; i < end; i++)
			planes[downwards[i]] = topo_find_set(sets, downwards[i]);
	}
	return planes;
}

static int compare_links(const void *left, const void *right, void *data)
{
	const struct route_link *a = left, *b = right;
	const uint32_t *planes = data;

	if (a->parallel != b->parallel)
		return a->parallel - b->parallel;
	if (planes[a->to] != planes[b->to])
		return (int)planes[a->to] - (int)planes[b->to];
	return (int)a->to - (int)b->to;
}

/* Every leaf takes as many numbers as the fullest, so a lost host renumbers no other leaf. */
static void number_destinations(struct route_net *net, const GArray *leaves,
				const uint32_t *upwards)
{
	uint32_t width = 0, number = 0;

	for (uint32_t i = 0; i < leaves->len; i++)
		width = MAX(width, net->nodes[upwards[i]].end_port_count);
	for (uint32_t i = 0; i < leaves->len; i++, number += width)
		net->nodes[g_array_index(leaves, uint32_t, i)].number = number;
	for (uint32_t i = leaves->len; i < net->count; i++) {
		net->nodes[upwards[i]].number = number;
		number += net->nodes[upwards[i]].end_port_count;
	}
}

/* A switch with k parents sends each of them every k-th of the destinations that it sees. */
static void pass_stride_up(struct route_net *net, struct route_node *node)
{
	uint32_t parent_count = 0;

	node->stride = CLAMP(node->stride, 1, MAX_STRIDE);
	route_foreach_link(link, node)
		parent_count += net->nodes[link->to].tier > node->tier && link->parallel == 0;
	route_foreach_link(link, node) {
		struct route_node *parent = &net->nodes[link->to];

		if (parent->tier > node->tier)
			parent->stride = MAX(parent->stride, node->stride * parent_count);
	}
}

void route_shape_assign(struct route_net *net)
{
	g_autoptr(GArray) by_tier = route_net_by_tier(net);
	const uint32_t *upwards = (const void *)by_tier->data;
	g_autoptr(GArray) leaves = find_pods(net, upwards);
	g_autofree uint32_t *planes = find_planes(net, upwards);

	number_destinations(net, leaves, upwards);
	for (uint32_t i = 0; i < net->count; i++) {
		struct route_node *node = &net->nodes[upwards[i]];

		qsort_r(node->links, node->link_count, sizeof(*node->links), compare_links, planes);
		pass_stride_up(net, node);
	}
}
