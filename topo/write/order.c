#include "topo/write/order.h"

#include <stdlib.h>

#include "topo/names.h"

enum {
	MAX_TIERS = 8 /* with more, it is no tree but something long and thin */
};

static int compare_nodes(const void *a, const void *b, void *context)
{
	const struct topo_order *order = context;
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
	const struct topo_node *x = &order->topo->nodes[i], *y = &order->topo->nodes[j];

	if (topo_level(order, i) != topo_level(order, j))
		return topo_compare_numbers(topo_level(order, i), topo_level(order, j));
	if (x->host != y->host)
		return topo_compare_numbers(x->host, y->host);
	return topo_compare_names(x->name, y->name);
}

static int compare_cables(const void *a, const void *b, void *order)
{
	const struct topo_cable *x = a, *y = b;

	return topo_compare_numbers(topo_rank_of_end(order, x->ends[0]),
				    topo_rank_of_end(order, y->ends[0]));
}

static void order_cables(struct topo_order *order)
{
	order->cables = g_new(struct topo_cable, order->topo->cable_count);
	for (uint32_t i = 0; i < order->topo->cable_count; i++) {
		const struct topo_cable *cable = &order->topo->cables[i];
		bool turn = topo_rank_of_end(order, cable->ends[0]) >
			    topo_rank_of_end(order, cable->ends[1]);

		order->cables[i] = (struct topo_cable){ { cable->ends[turn], cable->ends[!turn] },
							cable->link };
	}
	if (order->cables)
		qsort_r(order->cables, order->topo->cable_count, sizeof(*order->cables),
			compare_cables, order);
}

unsigned topo_few_neighbours(const struct topo *topo, uint32_t node)
{
	uint32_t seen[3] = { node, node, node };
	unsigned count = 0;

	for (unsigned port = 1; port <= topo->nodes[node].port_count && count < 3; port++) {
		uint32_t peer = topo_peer(topo, (struct topo_end){ node, port }).node;

		if (peer != TOPO_NONE && topo->nodes[peer].type == TOPO_SWITCH && peer != seen[0] &&
		    peer != seen[1] && peer != seen[2])
			seen[count++] = peer;
	}
	return count;
}

/* Two tiers are taken as meant: two leaves under a spine are also a chain of three. */
static bool is_flat(const struct topo *topo, const struct topo_tiers *tiers)
{
	if (tiers->tier_count > MAX_TIERS)
		return true;
	for (uint32_t i = 0; tiers->tier_count > 2 && i < topo->node_count; i++)
		if (topo->nodes[i].type == TOPO_SWITCH && topo_few_neighbours(topo, i) > 2)
			return false;
	return tiers->tier_count != 2;
}

static struct topo_order *order_new(const struct topo *topo, bool may_be_flat)
{
	struct topo_order *order = g_new(struct topo_order, 1);

	*order = (struct topo_order){
		.topo = topo,
		.tiers = topo_tiers_new(topo),
		.nodes = g_new(uint32_t, topo->node_count),
		.rank = g_new(uint32_t, topo->node_count),
	};
	order->is_flat = may_be_flat && is_flat(topo, order->tiers);
	for (uint32_t i = 0; i < topo->node_count; i++)
		order->nodes[i] = i;
	qsort_r(order->nodes, topo->node_count, sizeof(*order->nodes), compare_nodes, order);
	for (uint32_t i = 0; i < topo->node_count; i++)
		order->rank[order->nodes[i]] = i;
	order_cables(order);
	return order;
}

struct topo_order *topo_order_new(const struct topo *topo)
{
	return order_new(topo, true);
}

struct topo_order *topo_order_new_tiered(const struct topo *topo)
{
	return order_new(topo, false);
}

void topo_order_free(struct topo_order *order)
{
	topo_tiers_free(order->tiers);
	g_free(order->nodes);
	g_free(order->rank);
	g_free(order->cables);
	g_free(order);
}
