/* Which nodes share a box, and what it says. */
#include <string.h>

#include "topo/draw/sketch.h"
#include "topo/lookup.h"
#include "topo/write/fold.h"
#include "topo/write/text.h"

enum {
	MAX_NAMES_SIZE = 24
};

/* What a box's notes need. */
struct tally {
	unsigned fewest_ports, most_ports; /* cabled ones, of a host */
	unsigned inner_cables;
	uint32_t rail;
};

static enum topo_box_kind kind_of(const struct topo_node *node)
{
	return node->type == TOPO_SWITCH   ? TOPO_BOX_SWITCHES
	       : node->type == TOPO_ROUTER ? TOPO_BOX_ROUTERS
					   : TOPO_BOX_HOSTS;
}

static int compare_indices(const void *a, const void *b)
{
	return topo_compare_numbers(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void append_peers(GString *key, const struct topo *topo, const struct topo_host *host)
{
	g_autoptr(GArray) peers = g_array_new(false, false, sizeof(uint32_t));

	for (unsigned i = 0; i < host->interface_count; i++) {
		struct topo_end peer = topo_peer(topo, host->interfaces[i].end);

		g_array_append_val(peers, peer.node);
	}
	g_array_sort(peers, compare_indices);
	for (unsigned i = 0; i < peers->len; i++)
		g_string_append_printf(key, " %u", g_array_index(peers, uint32_t, i));
}

static enum topo_grouping grouping_of(const struct topo_sketch *sketch, uint32_t node)
{
	uint32_t pod = sketch->order->tiers->pod[node];

	if (sketch->open_pod != TOPO_NONE && pod != TOPO_NONE && pod != sketch->open_pod)
		return TOPO_GROUP_BY_COLUMN;
	return sketch->order->topo->nodes[node].type == TOPO_SWITCH ? sketch->switches
								    : sketch->hosts;
}

static char *key_of(const struct topo_sketch *sketch, uint32_t index)
{
	const struct topo *topo = sketch->order->topo;
	const struct topo_node *node = &topo->nodes[index];
	enum topo_grouping grouping = grouping_of(sketch, index);
	GString *key = g_string_new(NULL);

	g_string_printf(key, "%u %u %u", node->type, topo_level(sketch->order, index),
			sketch->column_of[index]);
	if (grouping == TOPO_GROUP_BY_SWITCHES && node->host != TOPO_NONE)
		append_peers(key, topo, &topo->hosts[node->host]);
	else if (grouping != TOPO_GROUP_BY_COLUMN)
		g_string_append_printf(key, " %u", index);
	return g_string_free(key, false);
}

static uint32_t find_box(const struct topo_sketch *sketch, GHashTable *by_key, uint32_t node)
{
	g_autofree char *key = key_of(sketch, node);
	GArray *boxes = sketch->layout->boxes;
	uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(by_key, key));

	if (place)
		return place - 1;

	struct topo_box box = {
		.kind = kind_of(&sketch->order->topo->nodes[node]),
		.members = g_ptr_array_new(),
		.texts = g_ptr_array_new_with_free_func(g_free),
		.row = topo_level(sketch->order, node),
		.column = sketch->column_of[node],
	};

	g_array_append_val(boxes, box);
	g_hash_table_insert(by_key, g_steal_pointer(&key), GUINT_TO_POINTER(boxes->len));
	return boxes->len - 1;
}

/* A host's first adapter comes before its others. */
static void add_node(const struct topo_sketch *sketch, GHashTable *by_key, uint32_t index)
{
	const struct topo *topo = sketch->order->topo;
	const struct topo_node *node = &topo->nodes[index];
	uint32_t first = node->host == TOPO_NONE ? index : topo->hosts[node->host].adapters[0];
	uint32_t *box_of = sketch->layout->box_of;

	if (topo_is_aggregation_node(node)) {
		box_of[index] = TOPO_NONE;
	} else if (first != index) {
		box_of[index] = box_of[first];
	} else {
		box_of[index] = find_box(sketch, by_key, index);
		g_ptr_array_add(topo_box_at(sketch->layout, box_of[index])->members,
				(char *)topo_owner_name(topo, index));
	}
}

static struct tally *tally_boxes(const struct topo_sketch *sketch)
{
	const struct topo *topo = sketch->order->topo;
	const uint32_t *box_of = sketch->layout->box_of;
	struct tally *tallies = g_new(struct tally, sketch->layout->boxes->len);

	for (uint32_t i = 0; i < sketch->layout->boxes->len; i++)
		tallies[i] = (struct tally){ .fewest_ports = UINT_MAX, .rail = TOPO_NONE };
	for (uint32_t i = 0; i < topo->host_count; i++) {
		struct tally *tally = &tallies[box_of[topo->hosts[i].adapters[0]]];

		tally->fewest_ports = MIN(tally->fewest_ports, topo->hosts[i].interface_count);
		tally->most_ports = MAX(tally->most_ports, topo->hosts[i].interface_count);
	}
	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->rail_count > 1 && sketch->layout->pod_count &&
		    sketch->order->tiers->tier[i] == 0)
			tallies[box_of[i]].rail = sketch->order->tiers->rail[i];
	for (uint32_t i = 0; i < topo->cable_count; i++) {
		uint32_t box = box_of[topo->cables[i].ends[0].node];

		if (box != TOPO_NONE && box == box_of[topo->cables[i].ends[1].node])
			tallies[box].inner_cables++;
	}
	return tallies;
}

static const char *plural_of(const struct topo_sketch *sketch, const struct topo_box *box)
{
	static const char *const by_row[] = { "hosts", "leaves", "spines", "cores" };

	if (box->kind == TOPO_BOX_ROUTERS)
		return "routers";
	if (box->row && (sketch->order->is_flat || box->row >= G_N_ELEMENTS(by_row)))
		return "switches";
	return by_row[box->row];
}

static char *names_note(const struct topo_box *box)
{
	g_autofree char *list = topo_fold_list(box->members, TOPO_FOLD_ANY);
	const char *first = box->members->pdata[0],
		   *last = box->members->pdata[box->members->len - 1];

	if (strlen(list) <= MAX_NAMES_SIZE)
		return g_steal_pointer(&list);
	if (strlen(first) + strlen(last) + 3 <= MAX_NAMES_SIZE)
		return g_strconcat(first, " … ", last, NULL);
	return g_strdup_printf("%.*s …", MAX_NAMES_SIZE - 2, first);
}

static void add_texts(const struct topo_sketch *sketch, struct topo_box *box, struct tally tally)
{
	if (box->members->len == 1) {
		g_ptr_array_add(box->texts, g_strdup(box->members->pdata[0]));
		if (tally.rail != TOPO_NONE)
			g_ptr_array_add(box->texts, g_strdup_printf("rail %u", tally.rail));
		return;
	}
	g_ptr_array_add(box->texts,
			g_strdup_printf("%s %s", topo_count_text(box->members->len).text,
					plural_of(sketch, box)));
	if (sketch->is_terse)
		return;
	g_ptr_array_add(box->texts, names_note(box));
	if (tally.most_ports > 1 && tally.fewest_ports == tally.most_ports)
		g_ptr_array_add(box->texts, g_strdup_printf("%u ports each", tally.most_ports));
	else if (tally.most_ports > 1)
		g_ptr_array_add(box->texts, g_strdup_printf("%u–%u ports each", tally.fewest_ports,
							    tally.most_ports));
	if (tally.inner_cables)
		g_ptr_array_add(box->texts,
				g_strdup_printf("%s cable%s within",
						topo_count_text(tally.inner_cables).text,
						tally.inner_cables == 1 ? "" : "s"));
}

void topo_box_fit(struct topo_box *box)
{
	unsigned lines = box->is_upright ? 1 : box->texts->len;
	double along = 0, across = lines * TOPO_LEADING_PX + 2 * TOPO_PADDING_PX;

	for (unsigned i = 0; i < lines; i++)
		along = MAX(along, topo_text_width(box->texts->pdata[i],
						   i ? TOPO_NOTE_PX : TOPO_TITLE_PX));
	along += 2 * TOPO_PADDING_PX;
	box->rect.width = box->is_upright ? across - TOPO_PADDING_PX : along;
	box->rect.height = box->is_upright ? along : across;
}

bool topo_sketch_boxes(struct topo_sketch *sketch)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree struct tally *tallies = NULL;

	for (uint32_t i = 0; i < sketch->order->topo->node_count; i++) {
		add_node(sketch, by_key, sketch->order->nodes[i]);
		if (sketch->layout->boxes->len > TOPO_MAX_BOXES)
			return false;
	}
	tallies = tally_boxes(sketch);
	for (uint32_t i = 0; i < sketch->layout->boxes->len; i++) {
		add_texts(sketch, topo_box_at(sketch->layout, i), tallies[i]);
		topo_box_fit(topo_box_at(sketch->layout, i));
	}
	return true;
}
