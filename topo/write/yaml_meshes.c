/*
 * Finds the cables between switches that `mesh:` can lay. Switches that have the same run of
 * neighbours suggest a mesh, and a rehearsal of the reader's laying decides.
 */
#include "topo/write/yaml.h"

struct finder {
	const struct topo_order *order;
	GArray *meshes;	    /* at first only suggested */
	GHashTable *by_key; /* the index of each, plus 1 */
	unsigned *laid_to;  /* by node: the highest port that a mesh has taken */
	unsigned *full_to;  /* by node: all ports up to this one have cables */
};

static const struct topo_link *link_at(const struct topo *topo, struct topo_end end)
{
	return &topo->cables[topo_port_at(topo, end)->cable].link;
}

/* How many ports from `end` on lead to the same node in the same way. */
static unsigned parallel_cables(const struct topo *topo, struct topo_end end)
{
	struct topo_end next = end;

	while (next.port <= topo->nodes[end.node].port_count &&
	       topo_peer(topo, next).node == topo_peer(topo, end).node &&
	       topo_same_link(link_at(topo, next), link_at(topo, end)))
		next.port++;
	return next.port - end.port;
}

static void clear_mesh(void *data)
{
	struct topo_mesh *mesh = data;

	g_clear_pointer(&mesh->sides[0], g_array_unref);
	g_clear_pointer(&mesh->sides[1], g_array_unref);
}

static void suggest(struct finder *finder, uint32_t node, GArray *peers, struct topo_mesh like)
{
	g_autoptr(GString) key = g_string_new(NULL);
	unsigned place;

	g_string_printf(key, "%u %u %u %u %u", like.cables, like.link.speed, like.link.width,
			like.link.mtu, like.link.length_mm);
	for (unsigned i = 0; i < peers->len; i++)
		g_string_append_printf(key, " %u", g_array_index(peers, uint32_t, i));
	place = GPOINTER_TO_UINT(g_hash_table_lookup(finder->by_key, key->str));
	if (!place) {
		like.sides[0] = g_array_new(false, false, sizeof(node));
		like.sides[1] = g_array_ref(peers);
		place = g_array_append_val(finder->meshes, like)->len;
		g_hash_table_insert(finder->by_key, g_strdup(key->str), GUINT_TO_POINTER(place));
	}
	g_array_append_val(g_array_index(finder->meshes, struct topo_mesh, place - 1).sides[0],
			   node);
}

static int compare_ranks(const void *a, const void *b, void *context)
{
	const uint32_t *rank = context;

	return topo_compare_numbers(rank[*(const uint32_t *)a], rank[*(const uint32_t *)b]);
}

/* Takes the run of like neighbours that starts at `end`, and returns the port after it. */
static unsigned take_run(struct finder *finder, struct topo_end end)
{
	const struct topo_order *order = finder->order;
	const struct topo *topo = order->topo;
	g_autoptr(GArray) peers = g_array_new(false, false, sizeof(uint32_t));
	struct topo_mesh like = { .cables = parallel_cables(topo, end),
				  .link = *link_at(topo, end) };
	uint32_t level = topo_level(order, topo_peer(topo, end).node);

	for (; end.port <= finder->full_to[end.node]; end.port += like.cables) {
		uint32_t peer = topo_peer(topo, end).node;

		if (topo_level(order, peer) != level || parallel_cables(topo, end) != like.cables ||
		    !topo_same_link(link_at(topo, end), &like.link))
			break;
		g_array_append_val(peers, peer);
	}
	/* Within a tier, a switch and its neighbours may all be joined to each other. */
	if (level == topo_level(order, end.node))
		g_array_sort_with_data(g_array_append_val(peers, end.node), compare_ranks,
				       order->rank);
	if (level >= topo_level(order, end.node))
		suggest(finder, end.node, peers, like);
	return end.port;
}

static void survey(struct finder *finder, uint32_t index)
{
	const struct topo_node *node = &finder->order->topo->nodes[index];
	unsigned *full_to = &finder->full_to[index];

	while (*full_to < node->port_count && node->ports[*full_to + 1].cable != TOPO_NONE)
		++*full_to;
	for (unsigned port = 1; port <= *full_to;)
		port = take_run(finder, (struct topo_end){ index, port });
}

/* A port that a rehearsal has taken, and how to give it back. */
struct taken {
	struct topo_end end;
	unsigned laid_to;
};

static void take(struct finder *finder, struct topo_end end, GArray *log)
{
	g_array_append_vals(log, &(struct taken){ end, finder->laid_to[end.node] }, 1);
	finder->laid_to[end.node] = end.port;
}

/*
 * The reader takes the lowest port that is free and that no line names. That is the right one if
 * each node's ports are taken in rising order, and none below them is empty.
 */
static bool lay(struct finder *finder, uint32_t left, uint32_t right, const struct topo_link *link,
		GArray *log)
{
	const struct topo *topo = finder->order->topo;
	struct topo_end near = { left, finder->laid_to[left] + 1 }, far;

	while (near.port <= finder->full_to[left] && topo_peer(topo, near).node != right)
		near.port++;
	if (near.port > finder->full_to[left])
		return false;
	far = topo_peer(topo, near);
	if (far.port <= finder->laid_to[right] || far.port > finder->full_to[right] ||
	    !topo_same_link(link_at(topo, near), link))
		return false;
	take(finder, near, log);
	take(finder, far, log);
	return true;
}

static bool has_node(const GArray *side, unsigned count, uint32_t node)
{
	for (unsigned i = 0; i < count; i++)
		if (g_array_index(side, uint32_t, i) == node)
			return true;
	return false;
}

static bool has_repeats(const GArray *side)
{
	for (unsigned i = 1; i < side->len; i++)
		if (has_node(side, i, g_array_index(side, uint32_t, i)))
			return true;
	return false;
}

/* As in the reader, nodes that stand on both sides meet once, and never themselves. */
static bool rehearse(struct finder *finder, const struct topo_mesh *mesh, GArray *log)
{
	const GArray *lefts = mesh->sides[0], *rights = mesh->sides[1];

	if (lefts->len < 2 || rights->len < 2 || has_repeats(lefts) || has_repeats(rights))
		return false;
	for (unsigned i = 0; i < lefts->len; i++) {
		uint32_t left = g_array_index(lefts, uint32_t, i);
		bool on_both = has_node(rights, rights->len, left);

		for (unsigned j = 0; j < rights->len * mesh->cables; j++) {
			uint32_t right = g_array_index(rights, uint32_t, j / mesh->cables);

			if (!(on_both && has_node(lefts, i + 1, right)) &&
			    !lay(finder, left, right, &mesh->link, log))
				return false;
		}
	}
	/* A single cable is no mesh. */
	return log->len > 2;
}

static bool is_exact(struct finder *finder, const struct topo_mesh *mesh, bool *is_meshed)
{
	g_autoptr(GArray) log = g_array_new(false, false, sizeof(struct taken));
	bool exact = rehearse(finder, mesh, log);

	for (unsigned i = log->len; i-- > 0;) {
		const struct taken *taken = &g_array_index(log, struct taken, i);

		if (exact)
			is_meshed[topo_port_at(finder->order->topo, taken->end)->cable] = true;
		else
			finder->laid_to[taken->end.node] = taken->laid_to;
	}
	return exact;
}

static GArray *mesh_array_new(void)
{
	GArray *meshes = g_array_new(false, false, sizeof(struct topo_mesh));

	g_array_set_clear_func(meshes, clear_mesh);
	return meshes;
}

GArray *topo_find_meshes(const struct topo_order *order, bool *is_meshed)
{
	g_autoptr(GArray) suggested = mesh_array_new();
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree unsigned *laid_to = g_new0(unsigned, order->topo->node_count);
	g_autofree unsigned *full_to = g_new0(unsigned, order->topo->node_count);
	struct finder finder = { order, suggested, by_key, laid_to, full_to };
	GArray *meshes = mesh_array_new();

	for (uint32_t i = 0; i < order->topo->node_count; i++)
		if (topo_level(order, order->nodes[i]))
			survey(&finder, order->nodes[i]);
	for (unsigned i = 0; i < suggested->len; i++) {
		struct topo_mesh *mesh = &g_array_index(suggested, struct topo_mesh, i);

		if (is_exact(&finder, mesh, is_meshed)) {
			g_array_append_vals(meshes, mesh, 1);
			mesh->sides[0] = mesh->sides[1] = NULL;
		}
	}
	return meshes;
}
