/* The order in which people expect nodes and cables: from the hosts upwards, and h2 before h10. */
#pragma once

#include "topo/tiers.h"

typedef struct topo_order {
	const struct topo *topo;
	struct topo_tiers *tiers;
	bool is_flat;	 /* all switches count as leaves */
	uint32_t *nodes; /* hosts' adapters, other end nodes, then switches by tier */
	uint32_t *rank;	 /* by node: where it stands in `nodes` */
	/* Each with its lower end first, and in the order of those ends. */
	struct topo_cable *cables;
} topo_order;

/* A chain is flat, though its middle is tiers above its ends. */
struct topo_order *topo_order_new(const struct topo *topo);
/* Goes by the tiers, whatever the shape. */
struct topo_order *topo_order_new_tiered(const struct topo *topo);
void topo_order_free(struct topo_order *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_order, topo_order_free)

/* 0 for an end node, 1 for a leaf, 2 for a spine and so on. */
static inline uint32_t topo_level(const struct topo_order *order, uint32_t node)
{
	if (order->topo->nodes[node].type != TOPO_SWITCH)
		return 0;
	return order->is_flat ? 1 : order->tiers->tier[node] + 1;
}

static inline uint64_t topo_rank_of_end(const struct topo_order *order, struct topo_end end)
{
	return (uint64_t)order->rank[end.node] << 8 | end.port;
}

/* How many other switches `node` has cables to, counting no further than three. */
unsigned topo_few_neighbours(const struct topo *topo, uint32_t node);

/* Like strcmp(). */
static inline int topo_compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}
