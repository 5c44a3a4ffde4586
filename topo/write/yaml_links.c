/* The `links` section: lines that pair two ranges, and meshes. */
#include "topo/write/fold.h"
#include "topo/write/text.h"
#include "topo/write/yaml.h"

enum field {
	SPEED,
	WIDTH,
	MTU,
	LENGTH,
};

struct entry {
	char *sides;
	unsigned mesh_cables; /* for each pair; 0 unless it is a mesh */
	struct topo_link link;
};

struct writer {
	const struct topo_order *order;
	GArray *entries;
};

static void clear_entry(void *entry)
{
	g_free(((struct entry *)entry)->sides);
}

static void add_entry(const struct writer *writer, const char *left, const char *right,
		      unsigned mesh_cables, const struct topo_link *link)
{
	struct entry entry = { g_strconcat(left, " -- ", right, NULL), mesh_cables, *link };

	g_array_append_val(writer->entries, entry);
}

static unsigned field_of(const struct topo_link *link, enum field field)
{
	return (unsigned[]){ link->speed, link->width, link->mtu, link->length_mm }[field];
}

/* The greater value wins a tie. */
static unsigned commonest(const GArray *entries, enum field field)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	unsigned best = field_of(&TOPO_DEFAULT_LINK, field), best_count = 0;

	for (unsigned i = 0; i < entries->len; i++) {
		unsigned value = field_of(&g_array_index(entries, struct entry, i).link, field);
		void *key = GUINT_TO_POINTER(value);
		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;

		/* No line can take back a default length. */
		if (field == LENGTH && !value)
			return 0;
		g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
		if (count > best_count || (count == best_count && value > best)) {
			best = value;
			best_count = count;
		}
	}
	return best;
}

static void print_settings(GString *out, const char *indent, const struct topo_link *link,
			   const struct topo_link *defaults)
{
	if (link->speed != defaults->speed)
		g_string_append_printf(out, "%sspeed: %s\n", indent, topo_speed_name(link->speed));
	if (link->width != defaults->width)
		g_string_append_printf(out, "%swidth: %uX\n", indent, link->width);
	if (link->mtu != defaults->mtu)
		g_string_append_printf(out, "%smtu: %u\n", indent, link->mtu);
	if (link->length_mm != defaults->length_mm)
		g_string_append_printf(out, "%slength: %sm\n", indent,
				       topo_metres_text(link->length_mm).text);
}

/* "h1" rather than "h1/ib0:1", where there is nothing to choose from. */
static char *end_name(const struct topo *topo, struct topo_end end)
{
	const struct topo_node *node = &topo->nodes[end.node];
	const struct topo_host *host = node->host == TOPO_NONE ? NULL : &topo->hosts[node->host];
	const char *name = host && host->adapter_count == 1 ? host->name : node->name;

	if (node->type != TOPO_SWITCH && node->port_count == 1)
		return g_strdup(name);
	return g_strdup_printf("%s:%u", name, end.port);
}

static const struct topo_term *term_at(const GArray *terms, unsigned index)
{
	return &g_array_index(terms, struct topo_term, index);
}

/* Cuts wherever either side needs a new term, until each line has one term on each side. */
static void add_pairs(const struct writer *writer, char **lefts, char **rights, unsigned count,
		      const struct topo_link *link)
{
	g_autoptr(GArray) left = topo_fold(lefts, count, TOPO_FOLD_ANY);
	g_autoptr(GArray) right = topo_fold(rights, count, TOPO_FOLD_ANY);
	unsigned left_end = 0, right_end = 0;

	if (left->len == 1 && right->len == 1) {
		add_entry(writer, term_at(left, 0)->text, term_at(right, 0)->text, 0, link);
		return;
	}
	for (unsigned at = 0, i = 0, j = 0; at < count; at = MIN(left_end, right_end)) {
		if (left_end == at)
			left_end += term_at(left, i++)->count;
		if (right_end == at)
			right_end += term_at(right, j++)->count;
		add_pairs(writer, lefts + at, rights + at, MIN(left_end, right_end) - at, link);
	}
}

static void add_like_cables(const struct writer *writer, const struct topo_cable *cables,
			    unsigned count)
{
	g_auto(GStrv) lefts = g_new0(char *, count + 1);
	g_auto(GStrv) rights = g_new0(char *, count + 1);

	for (unsigned i = 0; i < count; i++) {
		lefts[i] = end_name(writer->order->topo, cables[i].ends[0]);
		rights[i] = end_name(writer->order->topo, cables[i].ends[1]);
	}
	add_pairs(writer, lefts, rights, count, &cables->link);
}

/* Cables fold best rail by rail, and within a tier port by port. */
static uint64_t batch_of(const struct topo_order *order, const struct topo_cable *cable)
{
	const struct topo *topo = order->topo;
	struct topo_end end = cable->ends[0];
	uint32_t host = topo->nodes[end.node].host;
	uint64_t level = topo_level(order, end.node), place = 0;

	if (host != TOPO_NONE)
		place = (order->rank[end.node] - order->rank[topo->hosts[host].adapters[0]]) << 8 |
			end.port;
	else if (!level)
		place = UINT32_MAX;
	else if (level == topo_level(order, cable->ends[1].node))
		place = end.port;
	return level << 32 | place;
}

static int compare_batches(const struct topo_order *order, const struct topo_cable *x,
			   const struct topo_cable *y)
{
	int sign = topo_compare_numbers(batch_of(order, x), batch_of(order, y));

	for (enum field field = SPEED; !sign && field <= LENGTH; field++)
		sign = topo_compare_numbers(field_of(&y->link, field), field_of(&x->link, field));
	return sign;
}

static int compare_cables(const void *a, const void *b, void *context)
{
	const struct topo_cable *x = a, *y = b;
	const struct topo_order *order = context;
	int sign = compare_batches(order, x, y);

	return sign ? sign
		    : topo_compare_numbers(topo_rank_of_end(order, x->ends[0]),
					   topo_rank_of_end(order, y->ends[0]));
}

/* Within a tier the lower port comes first, so that all cables of a ring point one way round. */
static struct topo_cable turned(const struct topo_order *order, struct topo_cable cable)
{
	if (topo_level(order, cable.ends[0].node) != topo_level(order, cable.ends[1].node) ||
	    cable.ends[0].port <= cable.ends[1].port)
		return cable;
	return (struct topo_cable){ { cable.ends[1], cable.ends[0] }, cable.link };
}

static void add_lines(const struct writer *writer, const bool *is_meshed)
{
	const struct topo_order *order = writer->order;
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct topo_cable));

	for (uint32_t i = 0; i < order->topo->cable_count; i++) {
		struct topo_cable cable = turned(order, order->cables[i]);

		if (!is_meshed[topo_port_at(order->topo, cable.ends[0])->cable])
			g_array_append_val(list, cable);
	}
	g_array_sort_with_data(list, compare_cables, (void *)order);

	const struct topo_cable *cables = (const struct topo_cable *)list->data;

	for (unsigned first = 0, next = 0; first < list->len; first = next) {
		while (next < list->len && !compare_batches(order, cables + first, cables + next))
			next++;
		add_like_cables(writer, cables + first, next - first);
	}
}

static char *side_text(const struct topo *topo, const GArray *side)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (unsigned i = 0; i < side->len; i++)
		g_ptr_array_add(names, topo->nodes[g_array_index(side, uint32_t, i)].name);
	return topo_fold_list(names, TOPO_FOLD_ANY);
}

static void add_mesh(const struct writer *writer, const struct topo_mesh *mesh)
{
	g_autofree char *left = side_text(writer->order->topo, mesh->sides[0]);
	g_autofree char *right = side_text(writer->order->topo, mesh->sides[1]);

	add_entry(writer, left, right, mesh->cables, &mesh->link);
}

static void print_entry(GString *out, const struct entry *entry, const struct topo_link *defaults)
{
	const char *key = topo_same_link(&entry->link, defaults) ? "" : "link: ";
	g_autofree char *sides = topo_quote_range(entry->sides);

	g_string_append_printf(out, "  - %s%s\n", entry->mesh_cables ? "mesh: " : key, sides);
	if (entry->mesh_cables > 1)
		g_string_append_printf(out, "    cables: %u\n", entry->mesh_cables);
	print_settings(out, "    ", &entry->link, defaults);
}

void topo_put_links(GString *head, GString *out, const struct topo_order *order)
{
	g_autofree bool *is_meshed = g_new0(bool, order->topo->cable_count);
	g_autoptr(GArray) meshes = topo_find_meshes(order, is_meshed);
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
	struct writer writer = { order, entries };

	g_array_set_clear_func(entries, clear_entry);
	add_lines(&writer, is_meshed);
	for (unsigned i = 0; i < meshes->len; i++)
		add_mesh(&writer, &g_array_index(meshes, struct topo_mesh, i));

	struct topo_link defaults = { .speed = commonest(entries, SPEED),
				      .width = commonest(entries, WIDTH),
				      .mtu = commonest(entries, MTU),
				      .length_mm = commonest(entries, LENGTH) };

	print_settings(head, "", &defaults, &TOPO_DEFAULT_LINK);
	if (entries->len)
		g_string_append(out, "links:\n");
	for (unsigned i = 0; i < entries->len; i++)
		print_entry(out, &g_array_index(entries, struct entry, i), &defaults);
}
