/* Which nodes stand above each other. */
#include "topo/draw/sketch.h"
#include "topo/lookup.h"

enum {
	MAX_POD_COLUMNS = 10,
	LEADING_PODS = 3, /* that keep their own columns, as the last does, when there are more */
	MAX_CHAIN_COLUMNS = 8,
	MAX_CIRCLE_COLUMNS = 12,
};

static bool folds_pods(const struct topo_sketch *sketch)
{
	return sketch->switches == TOPO_GROUP_BY_COLUMN &&
	       sketch->order->tiers->pod_count > MAX_POD_COLUMNS;
}

static uint32_t column_of_pod(const struct topo_sketch *sketch, uint32_t pod)
{
	if (sketch->open_pod != TOPO_NONE)
		return (sketch->open_pod && pod >= sketch->open_pod) + (pod > sketch->open_pod);
	if (!folds_pods(sketch) || pod < LEADING_PODS)
		return pod;
	return pod + 1 < sketch->order->tiers->pod_count ? LEADING_PODS : LEADING_PODS + 1;
}

static void label_pods(struct topo_sketch *sketch)
{
	uint32_t pod_count = sketch->order->tiers->pod_count;

	for (uint32_t first = 0, end = 1; first < pod_count; first = end++) {
		while (end < pod_count &&
		       column_of_pod(sketch, end) == column_of_pod(sketch, first))
			end++;

		struct topo_frame frame = {
			.label = end - first > 1 ? g_strdup_printf("pods %u–%u", first + 1, end)
						 : g_strdup_printf("pod %u", end),
			.pod = first,
		};

		g_array_append_val(sketch->layout->frames, frame);
	}
	sketch->layout->pod_count = pod_count;
}

/* What is in no pod, and not in the top tier, gets one more column. */
static void by_pods(struct topo_sketch *sketch)
{
	const struct topo_tiers *tiers = sketch->order->tiers;
	uint32_t pod_columns = column_of_pod(sketch, tiers->pod_count - 1) + 1;
	uint32_t switches_in_pods = 0;

	sketch->column_count = pod_columns;
	for (uint32_t i = 0; i < sketch->order->topo->node_count; i++) {
		if (tiers->pod[i] != TOPO_NONE) {
			sketch->column_of[i] = column_of_pod(sketch, tiers->pod[i]);
			switches_in_pods += tiers->tier[i] != TOPO_NONE;
		} else if (tiers->tier[i] == tiers->tier_count - 1) {
			sketch->column_of[i] = TOPO_NONE;
		} else if (!topo_is_aggregation_node(&sketch->order->topo->nodes[i])) {
			sketch->column_of[i] = pod_columns;
			sketch->column_count = pod_columns + 1;
		}
	}
	/* A frame round each single leaf, or round everything, would say nothing. */
	if (tiers->pod_count > 1 && (switches_in_pods > tiers->pod_count || folds_pods(sketch) ||
				     sketch->open_pod != TOPO_NONE))
		label_pods(sketch);
}

/* The first switch that `node` has a cable to and that is, or is not, on the walk yet. */
static uint32_t find_neighbour(const struct topo_sketch *sketch, uint32_t node, bool is_walked)
{
	const struct topo *topo = sketch->order->topo;

	for (unsigned port = 1; port <= topo->nodes[node].port_count; port++) {
		uint32_t peer = topo_peer(topo, (struct topo_end){ node, port }).node;

		if (peer != TOPO_NONE && topo->nodes[peer].type == TOPO_SWITCH &&
		    (sketch->column_of[peer] != TOPO_NONE) == is_walked)
			return peer;
	}
	return TOPO_NONE;
}

/* Numbers the switches so that neighbours follow each other, starting from a chain's end. */
static void walk(struct topo_sketch *sketch)
{
	const struct topo *topo = sketch->order->topo;
	uint32_t count = 0;

	for (int any_start = 0; any_start < 2; any_start++) {
		for (uint32_t i = topo->node_count - topo->switch_count; i < topo->node_count;
		     i++) {
			uint32_t node = sketch->order->nodes[i];

			if (sketch->column_of[node] != TOPO_NONE ||
			    (!any_start && topo_few_neighbours(topo, node) > 1))
				continue;
			for (; node != TOPO_NONE; node = find_neighbour(sketch, node, false))
				sketch->column_of[node] = count++;
		}
	}
}

static bool is_chain(const struct topo_sketch *sketch)
{
	const struct topo *topo = sketch->order->topo;

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		uint32_t a = sketch->column_of[topo->cables[i].ends[0].node];
		uint32_t b = sketch->column_of[topo->cables[i].ends[1].node];

		if (MAX(a, b) != TOPO_NONE && MAX(a, b) - MIN(a, b) > 1)
			return false;
	}
	return true;
}

/* An end node stands with its first switch, or in the last column if it has none. */
static void follow_switch(struct topo_sketch *sketch, const uint32_t *nodes, unsigned count)
{
	uint32_t neighbour = TOPO_NONE;

	for (unsigned i = 0; i < count && neighbour == TOPO_NONE; i++)
		neighbour = find_neighbour(sketch, nodes[i], true);
	for (unsigned i = 0; i < count; i++)
		sketch->column_of[nodes[i]] = neighbour == TOPO_NONE ? sketch->column_count - 1
								     : sketch->column_of[neighbour];
}

static void by_walk(struct topo_sketch *sketch)
{
	const struct topo *topo = sketch->order->topo;

	walk(sketch);
	sketch->is_round = !is_chain(sketch);
	sketch->column_count = MAX(topo->switch_count, 1);
	if (sketch->switches == TOPO_GROUP_BY_COLUMN)
		sketch->column_count =
			MIN(sketch->column_count,
			    sketch->is_round ? MAX_CIRCLE_COLUMNS : MAX_CHAIN_COLUMNS);
	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->nodes[i].type == TOPO_SWITCH)
			sketch->column_of[i] =
				(uint32_t)((uint64_t)sketch->column_of[i] * sketch->column_count /
					   topo->switch_count);
	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->nodes[i].type == TOPO_ROUTER)
			follow_switch(sketch, &i, 1);
	for (uint32_t i = 0; i < topo->host_count; i++)
		follow_switch(sketch, topo->hosts[i].adapters, topo->hosts[i].adapter_count);
}

void topo_sketch_columns(struct topo_sketch *sketch)
{
	for (uint32_t i = 0; i < sketch->order->topo->node_count; i++)
		sketch->column_of[i] = TOPO_NONE;
	if (sketch->order->is_flat)
		by_walk(sketch);
	else
		by_pods(sketch);
}
