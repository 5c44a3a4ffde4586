/* Which cables routing can use, and how many switches lie between hosts. */
#include "topo/check/survey.h"

/* Beyond this many looks at a link, the searches so far stand for all. */
enum {
	MAX_LOOKS = 5 << 26,
	LOOKS_FOR_SWITCH = 8, /* what a switch costs beyond its links */
};

struct search {
	const struct topo_graph *graph;
	uint32_t *queue, *distance;
	bool *leads_to_host; /* by vertex, on a shortest path from the source in hand */
	bool *is_used;	     /* by cable */
};

static void find_loops(struct survey *survey)
{
	const struct topo *topo = survey->topo;
	struct examples loops = { 0 };

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		const struct topo_end *ends = topo->cables[i].ends;

		if (ends[0].node != ends[1].node || survey->tier[ends[0].node] == TOPO_NONE)
			continue;
		g_array_append_val(survey->check->idle_cables, i);
		examples_add_cable(&loops, topo, i);
	}
	examples_report(&loops, survey->check->warnings, "%u %s idle, with both ends in one switch",
			loops.count, survey_plural(loops.count, "cable is", "cables are"));
}

/* Other engines, which are also the fallback for what is no fat-tree, may take any cable. */
static bool is_routed_by_tier(const struct survey *survey)
{
	const char *engine = survey->topo->sm.routing;
	g_autofree char *misfit = topo_graph_misfit(survey->graph, survey->tier);

	return !misfit && (!engine || g_str_equal(engine, "ftree"));
}

/* A cable within a tier is used only if nothing else joins its ends. */
static void find_side_links(struct survey *survey, struct survey_row row, const uint32_t *parts)
{
	const struct topo_graph *graph = survey->graph;
	struct topo_tier_name tier = topo_tier_name(row.tier);
	struct examples idle = { 0 };

	for (const uint32_t *sw = row.switches; sw < row.switches + row.count; sw++) {
		topo_foreach_link(link, graph, *sw) {
			uint32_t to = graph->to[link];

			if (to < *sw || survey->tier[to] != row.tier || parts[to] != parts[*sw])
				continue;
			g_array_append_val(survey->check->idle_cables, graph->cables[link]);
			examples_add_cable(&idle, survey->topo, graph->cables[link]);
		}
	}
	examples_report(
		&idle, survey->check->warnings,
		"%u %s-to-%s %s idle, since deadlock-free up/down routing takes no cable within a tier",
		idle.count, tier.text, tier.text,
		survey_plural(idle.count, "cable is", "cables are"));
}

static void find_idle_cables(struct survey *survey)
{
	g_autofree uint32_t *parts = topo_graph_parts(survey->graph, survey->tier);

	find_loops(survey);
	if (is_routed_by_tier(survey))
		for (struct survey_row row = { 0 }; survey_next_row(survey, &row);)
			find_side_links(survey, row, parts);
}

static struct topo_graph *graph_without(const struct topo_graph *all, const bool *is_left_out)
{
	struct topo_graph *graph = topo_graph_new(all->count, all->first_link[all->count]);
	uint32_t count = 0;

	graph->cables = topo_new_indices(all->first_link[all->count]);
	for (uint32_t sw = 0; sw < all->count; sw++) {
		topo_foreach_link(link, all, sw) {
			if (is_left_out[all->cables[link]])
				continue;
			graph->to[count] = all->to[link];
			graph->cables[count++] = all->cables[link];
		}
		graph->first_link[sw + 1] = count;
		graph->weights[sw] = all->weights[sw];
	}
	return graph;
}

static void count_pairs(GArray *hops, unsigned switches, uint64_t pairs)
{
	if (pairs == 0)
		return;
	if (switches >= hops->len)
		g_array_set_size(hops, switches + 1);
	g_array_index(hops, uint64_t, switches) += pairs;
}

/* Those further from the source must have had their turn. */
static void mark_used_links(struct search *search, uint32_t sw)
{
	const struct topo_graph *graph = search->graph;
	bool leads_to_host = graph->weights[sw] > 0;

	topo_foreach_link(link, graph, sw) {
		uint32_t to = graph->to[link];

		if (search->distance[to] > search->distance[sw] && search->leads_to_host[to])
			leads_to_host = search->is_used[graph->cables[link]] = true;
	}
	search->leads_to_host[sw] = leads_to_host;
}

/* Returns the work done, as looks at links. */
static uint32_t search_from(struct search *search, uint32_t source, GArray *hops)
{
	const struct topo_graph *graph = search->graph;
	uint32_t looks = 0;

	search->queue[0] = source;
	search->distance[source] = 0;

	uint32_t count = topo_graph_search(graph, search->queue, 1, search->distance, TOPO_NONE);

	for (uint32_t i = count; i-- > 0;) {
		uint32_t sw = search->queue[i];

		count_pairs(hops, search->distance[sw] + 1,
			    (uint64_t)graph->weights[source] * (graph->weights[sw] - (i == 0)));
		mark_used_links(search, sw);
		looks += LOOKS_FOR_SWITCH + graph->first_link[sw + 1] - graph->first_link[sw];
	}
	while (count)
		search->distance[search->queue[--count]] = TOPO_NONE;
	return looks;
}

static void count_hops(struct survey *survey, bool *is_used)
{
	const struct topo_graph *graph = survey->routable;
	g_autofree uint32_t *queue = topo_new_indices(graph->count);
	g_autofree uint32_t *distance = topo_new_indices(graph->count);
	g_autofree bool *leads_to_host = g_new0(bool, graph->count);
	struct search search = { graph, queue, distance, leads_to_host, is_used };
	uint32_t looks = 0;

	topo_foreach_scattered(source, graph) {
		if (graph->weights[source] && looks < MAX_LOOKS)
			looks += search_from(&search, source, survey->check->hops);
		else if (graph->weights[source])
			survey->check->hops_are_sampled = true;
	}
}

static void count_back_to_back_pairs(struct survey *survey)
{
	for (uint32_t i = 0; i < survey->topo->cable_count; i++)
		if (survey_is_back_to_back(survey, i))
			count_pairs(survey->check->hops, 0, 2);
}

static void find_spare_cables(struct survey *survey, const bool *is_accounted_for)
{
	const struct topo *topo = survey->topo;
	struct examples spare = { 0 };

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		const struct topo_end *ends = topo->cables[i].ends;

		if (is_accounted_for[i] || survey->check->hops_are_sampled ||
		    MAX(survey->tier[ends[0].node], survey->tier[ends[1].node]) == TOPO_NONE)
			continue;
		g_array_append_val(survey->check->spare_cables, i);
		examples_add_cable(&spare, topo, i);
	}
	examples_report(&spare, survey->check->warnings, "%u %s on no shortest path between hosts",
			spare.count, survey_plural(spare.count, "cable lies", "cables lie"));
}

void survey_paths(struct survey *survey)
{
	const GArray *idle = survey->check->idle_cables;
	/* By cable: first whether it is idle, and then whether it is either idle or used. */
	g_autofree bool *marks = g_new0(bool, survey->topo->cable_count + 1);

	find_idle_cables(survey);
	for (unsigned i = 0; i < idle->len; i++)
		marks[g_array_index(idle, uint32_t, i)] = true;
	survey->routable = graph_without(survey->graph, marks);
	count_hops(survey, marks);
	count_back_to_back_pairs(survey);
	find_spare_cables(survey, marks);
}
