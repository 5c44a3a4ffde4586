#include "control/routing/reduction.h"

struct reach {
	uint32_t hops;
	uint64_t cost; /* the load on the cables */
};

struct search {
	const struct route_net *net;
	const struct route_reduction_load *load;
	struct reach *reach; /* by switch, from where the last search began */
	uint32_t *queue;
};

static uint64_t cost_of(const struct search *search, uint32_t sw, const struct route_link *link)
{
	return search->load->ports[route_port_id(search->net->graph, sw, link->port)];
}

/* Breadth first, keeping the cheapest of the shortest ways. */
static void search_from(const struct search *search, uint32_t start)
{
	struct reach *reach = search->reach;
	uint32_t count = 0;

	for (uint32_t sw = 0; sw < search->net->count; sw++)
		reach[sw] = (struct reach){ ROUTE_FAR, UINT64_MAX };
	reach[start] = (struct reach){ 0 };
	search->queue[count++] = start;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t sw = search->queue[i];

		route_foreach_link(link, &search->net->nodes[sw]) {
			struct reach *far = &reach[link->to];

			if (far->hops <= reach[sw].hops ||
			    search->load->switches[link->to] == ROUTE_FAR)
				continue;
			if (far->hops == ROUTE_FAR)
				search->queue[count++] = link->to;
			far->hops = reach[sw].hops + 1;
			far->cost = MIN(far->cost, reach[sw].cost + cost_of(search, sw, link));
		}
	}
}

static bool is_better_root(const struct reach *totals, const uint32_t *trees, uint32_t a,
			   uint32_t b)
{
	if (totals[a].hops != totals[b].hops)
		return totals[a].hops < totals[b].hops;
	return totals[a].cost != totals[b].cost ? totals[a].cost < totals[b].cost
						: trees[a] < trees[b];
}

static uint32_t choose_root(const struct search *search, const uint32_t *leaves, unsigned count)
{
	g_autofree struct reach *totals = g_new0(struct reach, search->net->count);
	uint32_t best = 0;

	for (unsigned i = 0; i < count; i++) {
		search_from(search, leaves[i]);
		for (uint32_t sw = 0; sw < search->net->count; sw++) {
			totals[sw].hops = MAX(totals[sw].hops, search->reach[sw].hops);
			totals[sw].cost += search->reach[sw].cost;
		}
	}
	for (uint32_t sw = 1; sw < search->net->count; sw++)
		if (is_better_root(totals, search->load->switches, sw, best))
			best = sw;
	return totals[best].hops == ROUTE_FAR ? ROUTE_NO_INDEX : best;
}

/* The way on from a switch that is in the tree already costs nothing more. */
static struct route_link choose_parent(const struct search *search, const bool *is_in, uint32_t sw)
{
	struct route_link best = { 0 };
	uint64_t best_cost = UINT64_MAX;

	route_foreach_link(link, &search->net->nodes[sw]) {
		const struct reach *far = &search->reach[link->to];
		uint64_t cost = cost_of(search, sw, link) + (is_in[link->to] ? 0 : far->cost + 1);

		if (far->hops < search->reach[sw].hops && cost < best_cost) {
			best = *link;
			best_cost = cost;
		}
	}
	return best;
}

static GArray *grow(const struct search *search, uint32_t root, const uint32_t *leaves,
		    unsigned count)
{
	GArray *branches = g_array_new(false, false, sizeof(struct route_branch));
	g_autofree bool *is_in = g_new0(bool, search->net->count);

	g_array_append_vals(branches, &(struct route_branch){ .sw = root }, 1);
	is_in[root] = true;
	for (unsigned i = 0; i < count; i++)
		for (uint32_t sw = leaves[i]; !is_in[sw];) {
			struct route_link up = choose_parent(search, is_in, sw);
			struct route_branch branch = { sw, up.port };

			g_array_append_val(branches, branch);
			is_in[sw] = true;
			sw = up.to;
		}
	return branches;
}

GArray *route_reduction(const struct route_net *net, const struct route_reduction_load *load,
			const uint32_t *leaves, unsigned leaf_count)
{
	g_autofree struct reach *reach = g_new0(struct reach, net->count);
	g_autofree uint32_t *queue = g_new(uint32_t, net->count);
	const struct search search = { net, load, reach, queue };

	for (unsigned i = 0; i < leaf_count; i++)
		if (load->switches[leaves[i]] == ROUTE_FAR)
			return NULL;
	if (leaf_count == 1)
		return grow(&search, leaves[0], leaves, 1);

	uint32_t root = choose_root(&search, leaves, leaf_count);

	if (root == ROUTE_NO_INDEX)
		return NULL;
	search_from(&search, root);
	return grow(&search, root, leaves, leaf_count);
}
