#include "topo/match.h"

#include "topo/draft.h"
#include "topo/graph.h"
#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/number.h"

/* Each round can place one more tier. */
enum {
	PLACING_ROUNDS = 8
};

static struct topo_end carry(const struct topo *to, const uint32_t *nodes, struct topo_end end)
{
	uint32_t node = end.node == TOPO_NONE ? TOPO_NONE : nodes[end.node];

	if (node == TOPO_NONE || end.port > to->nodes[node].port_count)
		return (struct topo_end){ .node = TOPO_NONE };
	return (struct topo_end){ node, end.port };
}

struct topo_end topo_match_in_b(const struct topo_match *match, struct topo_end end)
{
	return carry(match->b, match->in_b, end);
}

struct topo_end topo_match_in_a(const struct topo_match *match, struct topo_end end)
{
	return carry(match->a, match->in_a, end);
}

/* Pairs the two if both are free and of one type. */
static bool pair(struct topo_match *match, uint32_t a, uint32_t b)
{
	if (b == TOPO_NONE || match->in_b[a] != TOPO_NONE || match->in_a[b] != TOPO_NONE ||
	    match->a->nodes[a].type != match->b->nodes[b].type)
		return false;
	match->in_b[a] = b;
	match->in_a[b] = a;
	return true;
}

static void match_guids(struct topo_match *match)
{
	g_autoptr(GHashTable) nodes = g_hash_table_new(topo_hash_guid, g_int64_equal);
	void *node;

	for (uint32_t b = 0; b < match->b->node_count; b++)
		g_hash_table_insert(nodes, &match->b->nodes[b].guid, GUINT_TO_POINTER(b));
	for (uint32_t a = 0; a < match->a->node_count; a++)
		if (g_hash_table_lookup_extended(nodes, &match->a->nodes[a].guid, NULL, &node))
			pair(match, a, GPOINTER_TO_UINT(node));
}

static unsigned adapters_beside(const struct topo *topo, uint32_t node)
{
	uint32_t host = topo->nodes[node].host;

	return host == TOPO_NONE ? 0 : topo->hosts[host].adapter_count;
}

/* A dump lacks an adapter that has no cable, and the host's later ones then have other names. */
static void match_names(struct topo_match *match, bool only_sure)
{
	for (uint32_t a = 0; a < match->a->node_count; a++) {
		uint32_t b = topo_node_by_name(match->b, match->a->nodes[a].name);

		if (b != TOPO_NONE &&
		    (!only_sure || adapters_beside(match->a, a) == adapters_beside(match->b, b)))
			pair(match, a, b);
	}
}

/* The node that most of the known neighbours of `a` lead to in the other topology. */
static uint32_t node_in_place_of(const struct topo_match *match, uint32_t a)
{
	uint32_t votes[TOPO_MAX_PORTS];
	unsigned count = 0;

	for (struct topo_end end = { a, 1 }; end.port <= match->a->nodes[a].port_count;
	     end.port++) {
		struct topo_end far = topo_match_in_b(match, topo_peer(match->a, end));

		if (far.node != TOPO_NONE)
			votes[count++] = topo_peer(match->b, far).node;
	}
	return topo_majority(votes, count);
}

/* Another host in a host's place is a difference, so adapters must have one owner. */
static bool match_places(struct topo_match *match)
{
	bool found = false;

	for (uint32_t a = 0; a < match->a->node_count; a++) {
		uint32_t b = match->in_b[a] == TOPO_NONE ? node_in_place_of(match, a) : TOPO_NONE;

		if (b != TOPO_NONE &&
		    (match->a->nodes[a].type == TOPO_SWITCH ||
		     topo_same_name(topo_owner_name(match->a, a), topo_owner_name(match->b, b))))
			found |= pair(match, a, b);
	}
	return found;
}

struct topo_match *topo_match_new(const struct topo *a, const struct topo *b)
{
	struct topo_match *match = g_new(struct topo_match, 1);

	*match = (struct topo_match){ a, b, topo_new_indices(a->node_count),
				      topo_new_indices(b->node_count) };
	match_guids(match);
	match_names(match, true);
	for (int round = 0; round < PLACING_ROUNDS && match_places(match); round++)
		continue;
	match_names(match, false);
	return match;
}

void topo_match_free(struct topo_match *match)
{
	g_free(match->in_b);
	g_free(match->in_a);
	g_free(match);
}
