#include "topo/graph.h"

#include <stdlib.h>
#include <string.h>

#include "topo/speeds.h"

/* Bounds that keep the search for leaves linear. No tree is as deep, or needs as many looks. */
enum {
	PULL_RADIUS = 16,
	PULL_LOOKS = 1 << 25,
};

struct topo_graph *topo_graph_new(uint32_t count, uint32_t max_links)
{
	struct topo_graph *graph = g_new0(struct topo_graph, 1);

	graph->count = count;
	graph->first_link = g_new0(uint32_t, count + 1);
	graph->weights = g_new0(uint32_t, count);
	graph->to = g_new0(uint32_t, max_links);
	return graph;
}

static void add_links(struct topo_graph *graph, const struct topo *topo, uint32_t sw)
{
	for (struct topo_end end = { sw, 1 }; end.port <= topo->nodes[sw].port_count; end.port++) {
		uint32_t peer = topo_peer(topo, end).node;

		if (peer == sw || !topo_port_links(topo, end))
			continue;
		graph->weights[sw] += topo->nodes[peer].host != TOPO_NONE;
		if (topo->nodes[peer].type != TOPO_SWITCH)
			continue;
		graph->to[graph->first_link[sw + 1]] = peer;
		graph->cables[graph->first_link[sw + 1]++] = topo_port_at(topo, end)->cable;
	}
}

struct topo_graph *topo_graph_of(const struct topo *topo)
{
	struct topo_graph *graph = topo_graph_new(topo->node_count, 2 * topo->cable_count);

	graph->cables = g_new(uint32_t, 2 * (size_t)topo->cable_count);
	for (uint32_t node = 0; node < topo->node_count; node++) {
		graph->first_link[node + 1] = graph->first_link[node];
		if (topo->nodes[node].type == TOPO_SWITCH)
			add_links(graph, topo, node);
	}
	return graph;
}

void topo_graph_free(struct topo_graph *graph)
{
	g_free(graph->first_link);
	g_free(graph->weights);
	g_free(graph->to);
	g_free(graph->cables);
	g_free(graph);
}

uint32_t *topo_new_indices(size_t count)
{
	return memset(g_new(uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

/* Boyer and Moore's vote. */
uint32_t topo_majority(const uint32_t *votes, unsigned count)
{
	uint32_t leader = TOPO_NONE;
	unsigned lead = 0, total = 0;

	for (unsigned i = 0; i < count; i++) {
		if (lead == 0)
			leader = votes[i];
		lead = votes[i] == leader ? lead + 1 : lead - 1;
	}
	for (unsigned i = 0; i < count; i++)
		total += votes[i] == leader;
	return 2 * total > count ? leader : TOPO_NONE;
}

uint32_t topo_graph_search(const struct topo_graph *graph, uint32_t *queue, uint32_t count,
			   uint32_t *distance, uint32_t radius)
{
	for (uint32_t head = 0; head < count && distance[queue[head]] < radius; head++) {
		topo_foreach_link(link, graph, queue[head]) {
			if (distance[graph->to[link]] != TOPO_NONE)
				continue;
			distance[graph->to[link]] = distance[queue[head]] + 1;
			queue[count++] = graph->to[link];
		}
	}
	return count;
}

/* Adds the pull of the end ports on `far`, and returns how many links it looked at. */
static uint32_t add_pull(const struct topo_graph *graph, uint32_t far, int32_t *pull,
			 uint32_t *queue, uint32_t *distance)
{
	int32_t weight = (int32_t)graph->weights[far];
	uint32_t looks = 0;

	queue[0] = far;
	distance[far] = 0;
	uint32_t count = topo_graph_search(graph, queue, 1, distance, PULL_RADIUS);
	for (uint32_t i = 1; i < count && distance[queue[i]] < PULL_RADIUS; i++) {
		topo_foreach_link(link, graph, queue[i]) {
			uint32_t to = graph->to[link];

			if (to != far)
				pull[link] += weight * (int32_t)(distance[queue[i]] - distance[to]);
			looks++;
		}
	}
	while (count)
		distance[queue[--count]] = TOPO_NONE;
	return looks;
}

/*
 * For each link: the end ports that are nearer to its far switch, less those nearer to its own,
 * leaving out the end ports of these two. It is positive on a link towards the middle.
 */
static int32_t *measure_pull(const struct topo_graph *graph)
{
	int32_t *pull = g_new0(int32_t, graph->first_link[graph->count] + 1);
	g_autofree uint32_t *distance = topo_new_indices(graph->count);
	g_autofree uint32_t *queue = topo_new_indices(graph->count);
	uint32_t looks = 0;

	topo_foreach_scattered(far, graph)
		if (graph->weights[far] && looks < PULL_LOOKS)
			looks += add_pull(graph, far, pull, queue, distance);
	return pull;
}

struct tiering {
	const struct topo_graph *graph;
	const int32_t *pull;
	uint32_t looks;
};

/*
 * Whether `sw` has links towards the middle, and every other end port is as near by those alone.
 * Its other links then lead to nothing below it, but to switches that have lost cables.
 */
static bool has_nothing_below(struct tiering *tiering, uint32_t sw)
{
	const struct topo_graph *graph = tiering->graph;
	bool leads_inwards = false;

	topo_foreach_link(link, graph, sw)
		leads_inwards |= tiering->pull[link] > 0;
	if (!leads_inwards || tiering->looks >= PULL_LOOKS)
		return false;
	tiering->looks += 2 * (graph->count + graph->first_link[graph->count]);

	g_autofree uint32_t *by_any = topo_new_indices(graph->count);
	g_autofree uint32_t *by_inward = topo_new_indices(graph->count);
	g_autofree uint32_t *queue = topo_new_indices(graph->count);
	uint32_t count = 0;

	by_any[sw] = by_inward[sw] = 0;
	topo_foreach_link(link, graph, sw) {
		if (tiering->pull[link] > 0 && by_inward[graph->to[link]] == TOPO_NONE) {
			by_inward[graph->to[link]] = 1;
			queue[count++] = graph->to[link];
		}
	}
	topo_graph_search(graph, queue, count, by_inward, TOPO_NONE);
	queue[0] = sw;
	count = topo_graph_search(graph, queue, 1, by_any, TOPO_NONE);
	for (uint32_t i = 0; i < count; i++)
		if (graph->weights[queue[i]] && by_inward[queue[i]] != by_any[queue[i]])
			return false;
	return true;
}

/*
 * Whether the neighbours of `sw` have no end ports, and join it only to switches that have some,
 * but not twice as many. It is then one leaf among others, even if their paths have to cross it.
 */
static bool is_among_equals(const struct topo_graph *graph, uint32_t sw)
{
	topo_foreach_link(up, graph, sw) {
		if (graph->weights[graph->to[up]])
			return false;
		topo_foreach_link(down, graph, graph->to[up]) {
			uint32_t weight = graph->weights[graph->to[down]];

			if (!weight || weight >= 2 * graph->weights[sw])
				return false;
		}
	}
	return true;
}

/* End ports alone do not make a leaf: spines have them too, but half their links lead outwards. */
static bool is_leaf(struct tiering *tiering, uint32_t sw)
{
	unsigned inwards = 0, outwards = 0;

	topo_foreach_link(link, tiering->graph, sw) {
		inwards += tiering->pull[link] > 0;
		outwards += tiering->pull[link] < 0;
	}
	return inwards > 2 * outwards || is_among_equals(tiering->graph, sw) ||
	       has_nothing_below(tiering, sw);
}

/* By vertex, a label that it shares with all that the leaves' own links join to it. */
static uint32_t *label_pods(const struct topo_graph *graph, const uint32_t *distance)
{
	g_autofree uint32_t *is_above = topo_new_indices(graph->count);

	for (uint32_t sw = 0; sw < graph->count; sw++)
		is_above[sw] = distance[sw] > 0;
	return topo_graph_parts(graph, is_above);
}

/*
 * By its distance from the leaves, a leaf whose hosts are all off would pass for a core, and a
 * spine that has lost all its leaves for a switch above the cores. Both hang from their neighbours,
 * whereas a true core joins pods.
 */
static bool is_hanging(struct tiering *tiering, uint32_t sw, const uint32_t *distance,
		       const uint32_t *pods)
{
	const struct topo_graph *graph = tiering->graph;
	bool leads_only_inwards = true;

	if (distance[sw] != 2 && distance[sw] != 3)
		return false;
	topo_foreach_link(link, graph, sw) {
		uint32_t to = graph->to[link], first = graph->to[graph->first_link[sw]];

		if (distance[to] != distance[sw] - 1 ||
		    (distance[sw] == 2 && pods[to] != pods[first]))
			return false;
		leads_only_inwards &= tiering->pull[link] > 0;
	}
	return leads_only_inwards || has_nothing_below(tiering, sw);
}

uint32_t *topo_graph_tiers(const struct topo_graph *graph)
{
	g_autofree int32_t *pull = measure_pull(graph);
	g_autofree uint32_t *distance = topo_new_indices(graph->count);
	uint32_t *queue = topo_new_indices(graph->count), *tiers = queue;
	struct tiering tiering = { .graph = graph, .pull = pull };

	/* The second round serves parts with no middle, such as a ring. */
	for (int round = 0; round < 2; round++) {
		uint32_t count = 0;

		for (uint32_t sw = 0; sw < graph->count; sw++) {
			if (distance[sw] != TOPO_NONE || !graph->weights[sw])
				continue;
			if (round == 1 || is_leaf(&tiering, sw)) {
				distance[sw] = 0;
				queue[count++] = sw;
			}
		}
		topo_graph_search(graph, queue, count, distance, TOPO_NONE);
	}

	g_autofree uint32_t *pods = label_pods(graph, distance);

	for (uint32_t sw = 0; sw < graph->count; sw++) {
		tiers[sw] = distance[sw] == TOPO_NONE ? 0 : distance[sw];
		if (is_hanging(&tiering, sw, distance, pods))
			tiers[sw] -= 2;
	}
	return tiers;
}

static int compare_keys(const void *left, const void *right, void *data)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const uint32_t *keys = data;

	if (keys[a] != keys[b])
		return keys[a] < keys[b] ? -1 : 1;
	return (int)a - (int)b;
}

uint32_t *topo_graph_order(const struct topo_graph *graph, const uint32_t *keys)
{
	uint32_t *order = topo_new_indices(graph->count);

	for (uint32_t sw = 0; sw < graph->count; sw++)
		order[sw] = sw;
	qsort_r(order, graph->count, sizeof(*order), compare_keys, (void *)keys);
	return order;
}

static void label_part(const struct topo_graph *graph, const uint32_t *tiers, uint32_t start,
		       uint32_t *parts, uint32_t *queue)
{
	uint32_t count = 1;

	queue[0] = parts[start] = start;
	for (uint32_t head = 0; head < count; head++) {
		topo_foreach_link(link, graph, queue[head]) {
			uint32_t to = graph->to[link];

			if (tiers[to] != tiers[queue[head]] && parts[to] == TOPO_NONE)
				parts[queue[count++] = to] = start;
		}
	}
}

uint32_t *topo_graph_parts(const struct topo_graph *graph, const uint32_t *tiers)
{
	uint32_t *parts = topo_new_indices(graph->count);
	g_autofree uint32_t *queue = topo_new_indices(graph->count);

	for (uint32_t sw = 0; sw < graph->count; sw++)
		if (parts[sw] == TOPO_NONE)
			label_part(graph, tiers, sw, parts, queue);
	return parts;
}

/* Passes the leaves marked in `masks`, a bit for each, up the tiers; counts and clears them. */
static void count_leaves(const struct topo_graph *graph, const uint32_t *tiers,
			 const uint32_t *upwards, uint64_t *masks, uint32_t *below)
{
	for (uint32_t i = 0; i < graph->count; i++) {
		uint32_t sw = upwards[i];

		if (!masks[sw])
			continue;
		topo_foreach_link(link, graph, sw)
			if (tiers[graph->to[link]] > tiers[sw])
				masks[graph->to[link]] |= masks[sw];
		below[sw] += __builtin_popcountll(masks[sw]);
		masks[sw] = 0;
	}
}

char *topo_graph_misfit(const struct topo_graph *graph, const uint32_t *tiers)
{
	g_autofree uint32_t *upwards = topo_graph_order(graph, tiers);
	g_autofree uint32_t *below = g_new0(uint32_t, graph->count);
	g_autofree uint64_t *masks = g_new0(uint64_t, graph->count);
	uint32_t leaf_count = 0, most = 0;

	for (uint32_t sw = 0; sw < graph->count; sw++) {
		if (tiers[sw] || !graph->weights[sw])
			continue;
		masks[sw] = UINT64_C(1) << leaf_count % 64;
		if (++leaf_count % 64 == 0)
			count_leaves(graph, tiers, upwards, masks, below);
	}
	count_leaves(graph, tiers, upwards, masks, below);
	for (uint32_t sw = 0; sw < graph->count; sw++)
		most = MAX(most, below[sw]);
	if (leaf_count == 0 || 2 * most > leaf_count)
		return NULL;
	if (most == 1)
		return g_strdup_printf("the fabric is no fat-tree: no switch lies above any two "
				       "of its %u leaves",
				       leaf_count);
	return g_strdup_printf("the fabric is no fat-tree: no switch lies above more than %u of "
			       "its %u leaves",
			       most, leaf_count);
}
