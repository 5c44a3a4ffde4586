#include "topo/check/flow.h"

struct flow {
	const struct topo_graph *graph;
	int64_t *supply;
	int64_t *room;	   /* by link: what more it can carry */
	uint32_t *reverse; /* by link: the other direction of its cable */

	/* By vertex, for the phase in hand. */
	uint32_t *level;     /* its distance from the senders, over links with room */
	uint32_t *next_link; /* those before it lead to no receiver */
	uint32_t *stack;
};

static void pair_links(struct flow *flow, const struct topo *topo)
{
	const struct topo_graph *graph = flow->graph;
	g_autofree uint32_t *first_of_cable = topo_new_indices(topo->cable_count);

	for (uint32_t link = 0; link < graph->first_link[graph->count]; link++) {
		uint32_t *other = &first_of_cable[graph->cables[link]];

		flow->room[link] = topo_link_data_mbps(&topo->cables[graph->cables[link]].link);
		if (*other == TOPO_NONE)
			*other = link;
		flow->reverse[link] = *other;
		flow->reverse[*other] = link;
	}
}

static void find_levels(struct flow *flow)
{
	const struct topo_graph *graph = flow->graph;
	uint32_t *queue = flow->stack, count = 0;

	for (uint32_t sw = 0; sw < graph->count; sw++) {
		flow->level[sw] = flow->supply[sw] > 0 ? 0 : TOPO_NONE;
		flow->next_link[sw] = graph->first_link[sw];
		if (flow->supply[sw] > 0)
			queue[count++] = sw;
	}
	for (uint32_t head = 0; head < count; head++) {
		topo_foreach_link(link, graph, queue[head]) {
			if (!flow->room[link] || flow->level[graph->to[link]] != TOPO_NONE)
				continue;
			flow->level[graph->to[link]] = flow->level[queue[head]] + 1;
			queue[count++] = graph->to[link];
		}
	}
}

/* The vertex that the next open link of `sw` leads to, or TOPO_NONE. */
static uint32_t advance(struct flow *flow, uint32_t sw)
{
	const struct topo_graph *graph = flow->graph;

	for (uint32_t *link = &flow->next_link[sw]; *link < graph->first_link[sw + 1]; ++*link)
		if (flow->room[*link] && flow->level[graph->to[*link]] == flow->level[sw] + 1)
			return graph->to[*link];
	return TOPO_NONE;
}

/* Leaves a path to a receiver on the stack, and returns its count of vertices, or 0. */
static uint32_t find_path(struct flow *flow, uint32_t sender)
{
	uint32_t depth = 1;

	flow->stack[0] = sender;
	while (depth && flow->supply[flow->stack[depth - 1]] >= 0) {
		uint32_t next = advance(flow, flow->stack[depth - 1]);

		if (next == TOPO_NONE)
			flow->level[flow->stack[--depth]] = TOPO_NONE;
		else
			flow->stack[depth++] = next;
	}
	return depth;
}

static int64_t fill_path(struct flow *flow, uint32_t depth)
{
	int64_t *sent = &flow->supply[flow->stack[0]];
	int64_t *received = &flow->supply[flow->stack[depth - 1]];
	int64_t amount = MIN(*sent, -*received);

	for (uint32_t i = 0; i + 1 < depth; i++)
		amount = MIN(amount, flow->room[flow->next_link[flow->stack[i]]]);
	for (uint32_t i = 0; i + 1 < depth; i++) {
		uint32_t link = flow->next_link[flow->stack[i]];

		flow->room[link] -= amount;
		flow->room[flow->reverse[link]] += amount;
	}
	*sent -= amount;
	*received += amount;
	return amount;
}

static uint64_t run_phase(struct flow *flow)
{
	uint64_t total = 0;

	find_levels(flow);
	for (uint32_t sw = 0, depth; sw < flow->graph->count; sw++)
		while (flow->supply[sw] > 0 && (depth = find_path(flow, sw)))
			total += fill_path(flow, depth);
	return total;
}

uint64_t flow_maximum_mbps(const struct topo *topo, const struct topo_graph *graph, int64_t *supply)
{
	uint32_t link_count = graph->first_link[graph->count];
	g_autofree int64_t *room = g_new0(int64_t, link_count + 1);
	g_autofree uint32_t *reverse = topo_new_indices(link_count);
	g_autofree uint32_t *level = topo_new_indices(graph->count);
	g_autofree uint32_t *next_link = topo_new_indices(graph->count);
	g_autofree uint32_t *stack = topo_new_indices(graph->count);
	struct flow flow = { graph, supply, room, reverse, level, next_link, stack };
	uint64_t total = 0;

	pair_links(&flow, topo);
	for (uint64_t more; (more = run_phase(&flow));)
		total += more;
	return total;
}
