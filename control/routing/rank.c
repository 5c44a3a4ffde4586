#include "control/routing/rank.h"

struct ranking {
	struct route_net *net;
	uint32_t *order; /* the ranked switches, by rank */
	uint32_t count;
	bool *touched; /* by switch: it has a ranked neighbour */
};

void route_rank_all_equal(struct route_net *net)
{
	for (uint32_t sw = 0; sw < net->count; sw++)
		net->nodes[sw].rank = ROUTE_FAR;
}

/* On a tree this picks a leaf. A root at the top would bar all paths over its fellows. */
static bool is_better_root(const struct route_node *a, const struct route_node *b)
{
	if (a->tier != b->tier)
		return a->tier < b->tier;
	if (a->end_port_count != b->end_port_count)
		return a->end_port_count > b->end_port_count;
	return a->link_count > b->link_count;
}

static uint32_t pick_root(const struct route_net *net)
{
	uint32_t root = ROUTE_NO_INDEX;

	for (uint32_t sw = 0; sw < net->count; sw++)
		if (net->nodes[sw].rank == ROUTE_FAR &&
		    (root == ROUTE_NO_INDEX || is_better_root(&net->nodes[sw], &net->nodes[root])))
			root = sw;
	return root;
}

void route_rank_by_distance(struct route_net *net)
{
	g_autofree uint32_t *distance = g_new(uint32_t, net->count);
	g_autofree uint32_t *queue = g_new(uint32_t, net->count);

	route_rank_all_equal(net);
	route_net_forget(net, distance);
	for (uint32_t rank = 0; rank < net->count;) {
		queue[0] = pick_root(net);
		distance[queue[0]] = 0;
		uint32_t count = route_net_search(net, queue, 1, distance);
		for (uint32_t i = 0; i < count; i++)
			net->nodes[queue[i]].rank = rank++;
	}
}

static void rank_next(struct ranking *ranking, uint32_t sw)
{
	ranking->net->nodes[sw].rank = ranking->count;
	ranking->order[ranking->count++] = sw;
}

static void rank_with_ancestors(struct ranking *ranking, uint32_t sw)
{
	const struct route_node *nodes = ranking->net->nodes;

	rank_next(ranking, sw);
	for (uint32_t head = ranking->count - 1; head < ranking->count; head++) {
		const struct route_node *node = &nodes[ranking->order[head]];

		route_foreach_link(link, node) {
			ranking->touched[link->to] = true;
			if (nodes[link->to].tier > node->tier && nodes[link->to].rank == ROUTE_FAR)
				rank_next(ranking, link->to);
		}
	}
}

static uint32_t pick_highest_neighbour(const struct ranking *ranking)
{
	const struct route_node *nodes = ranking->net->nodes;
	uint32_t best = ROUTE_NO_INDEX;

	for (uint32_t sw = 0; sw < ranking->net->count; sw++)
		if (ranking->touched[sw] && nodes[sw].rank == ROUTE_FAR &&
		    (best == ROUTE_NO_INDEX || nodes[sw].tier > nodes[best].tier))
			best = sw;
	return best;
}

void route_rank_by_tier(struct route_net *net)
{
	g_autofree uint32_t *order = g_new(uint32_t, net->count);
	g_autofree bool *touched = g_new0(bool, net->count);
	struct ranking ranking = { .net = net, .order = order, .touched = touched };

	route_rank_all_equal(net);
	while (ranking.count < net->count) {
		uint32_t sw = pick_highest_neighbour(&ranking);

		rank_with_ancestors(&ranking, sw == ROUTE_NO_INDEX ? pick_root(net) : sw);
	}
}
