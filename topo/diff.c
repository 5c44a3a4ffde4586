#include "topo/diff.h"

#include "topo/lookup.h"
#include "topo/speeds.h"

/* How alike two cables are. The most alike are paired first. */
enum likeness {
	SAME_PORTS,
	SAME_NODES_AND_A_PORT,
	SAME_NODES,
	SAME_PORT,
	LIKENESS_COUNT,
};

struct diff {
	const struct topo_match *match;
	bool ignore_ports;
	bool *done_a, *done_b; /* by cable */
	GArray *differences;
};

static bool *mark_inner_cables(const struct topo *topo)
{
	bool *done = g_new(bool, topo->cable_count);

	for (uint32_t i = 0; i < topo->cable_count; i++)
		done[i] = topo_is_aggregation_node(&topo->nodes[topo->cables[i].ends[0].node]) ||
			  topo_is_aggregation_node(&topo->nodes[topo->cables[i].ends[1].node]);
	return done;
}

static void note(struct diff *diff, enum topo_change change, uint32_t a, uint32_t b)
{
	struct topo_difference difference = { change, a, b };

	g_array_append_val(diff->differences, difference);
}

static uint64_t working_mbps(const struct topo *topo, uint32_t cable)
{
	return topo_cable_links(topo, cable) ? topo_link_data_mbps(&topo->cables[cable].link) : 0;
}

/* A dump holds no MTU and gets the largest, so a higher one says nothing. */
static void compare_links(struct diff *diff, uint32_t a, uint32_t b)
{
	const struct topo_link *planned = &diff->match->a->cables[a].link;
	const struct topo_link *found = &diff->match->b->cables[b].link;
	uint64_t planned_mbps = working_mbps(diff->match->a, a);
	uint64_t found_mbps = working_mbps(diff->match->b, b);

	if (found_mbps < planned_mbps || found->mtu < planned->mtu)
		note(diff, TOPO_DEGRADED, a, b);
	else if (found_mbps > planned_mbps)
		note(diff, TOPO_UPGRADED, a, b);
}

/* Whether the cable in `at`, of `b`, is that much like one planned from `near` to `far`. */
static bool is_like(const struct diff *diff, struct topo_end at, struct topo_end near,
		    struct topo_end far, enum likeness likeness)
{
	uint32_t cable = topo_port_at(diff->match->b, at)->cable;
	struct topo_end peer = topo_peer(diff->match->b, at);

	if (cable == TOPO_NONE || diff->done_b[cable])
		return false;
	return (likeness == SAME_NODES || at.port == near.port) &&
	       (likeness == SAME_PORT || peer.node == diff->match->in_b[far.node]) &&
	       (likeness != SAME_PORTS || peer.port == far.port);
}

/* A port of `b`, on the node of `near`, with such a cable. Its node is TOPO_NONE without one. */
static struct topo_end find_like(const struct diff *diff, struct topo_end near, struct topo_end far,
				 enum likeness likeness)
{
	struct topo_end at = { diff->match->in_b[near.node],
			       likeness == SAME_NODES ? 1 : near.port };
	unsigned last = at.node == TOPO_NONE ? 0 : diff->match->b->nodes[at.node].port_count;

	for (last = likeness == SAME_NODES ? last : MIN(last, near.port); at.port <= last;
	     at.port++)
		if (is_like(diff, at, near, far, likeness))
			return at;
	return (struct topo_end){ .node = TOPO_NONE };
}

/* Whether `end`, of `b`, is planned for a cable other than `cable`. */
static bool is_taken(const struct topo_match *match, struct topo_end end, uint32_t cable)
{
	struct topo_end planned = topo_match_in_a(match, end);
	uint32_t owner =
		planned.node == TOPO_NONE ? TOPO_NONE : topo_port_at(match->a, planned)->cable;

	return owner != TOPO_NONE && owner != cable;
}

static void pair_cables(struct diff *diff, uint32_t a, struct topo_end at, enum likeness likeness)
{
	const struct topo_match *match = diff->match;
	uint32_t b = topo_port_at(match->b, at)->cable;
	bool is_swap = is_taken(match, at, a) || is_taken(match, topo_peer(match->b, at), a);

	diff->done_a[a] = diff->done_b[b] = true;
	if (likeness != SAME_PORTS && (likeness == SAME_PORT || !diff->ignore_ports))
		note(diff, is_swap ? TOPO_SWAPPED : TOPO_MOVED, a, b);
	compare_links(diff, a, b);
}

/* Only a cable between nodes that both topologies have can be misplaced. */
static void find_cable(struct diff *diff, uint32_t a, enum likeness likeness)
{
	const struct topo_match *match = diff->match;
	const struct topo_end *ends = match->a->cables[a].ends;
	/* A host's end names a cable best, so it is tried first. */
	int first = match->a->nodes[ends[0].node].type == TOPO_SWITCH &&
		    match->a->nodes[ends[1].node].type != TOPO_SWITCH;

	for (int i = 0; i < 2 && !diff->done_a[a]; i++) {
		struct topo_end near = ends[i ^ first], far = ends[i ^ first ^ 1];
		struct topo_end at = find_like(diff, near, far, likeness);

		if (at.node != TOPO_NONE && match->in_b[far.node] != TOPO_NONE &&
		    match->in_a[topo_peer(match->b, at).node] != TOPO_NONE)
			pair_cables(diff, a, at, likeness);
	}
}

static int compare_differences(const void *left, const void *right)
{
	const struct topo_difference *x = left, *y = right;

	if (x->change != y->change)
		return (int)x->change - (int)y->change;
	return (x->a > y->a) - (x->a < y->a);
}

GArray *topo_diff_cables(const struct topo_match *match, bool ignore_ports)
{
	g_autofree bool *done_a = mark_inner_cables(match->a);
	g_autofree bool *done_b = mark_inner_cables(match->b);
	struct diff diff = { match, ignore_ports, done_a, done_b,
			     g_array_new(false, false, sizeof(struct topo_difference)) };

	for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
		for (uint32_t a = 0; a < match->a->cable_count; a++)
			find_cable(&diff, a, likeness);
	for (uint32_t a = 0; a < match->a->cable_count; a++)
		if (!done_a[a])
			note(&diff, TOPO_MISSING, a, TOPO_NONE);
	for (uint32_t b = 0; b < match->b->cable_count; b++)
		if (!done_b[b])
			note(&diff, TOPO_EXTRA, TOPO_NONE, b);
	g_array_sort(diff.differences, compare_differences);
	return diff.differences;
}
