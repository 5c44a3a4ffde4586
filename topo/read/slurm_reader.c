/* From the lines of a topology.conf to cables: one from each child to its switch. */
#include "topo/names.h"
#include "topo/range.h"
#include "topo/read/readers.h"
#include "topo/read/slurm.h"

enum {
	LINE_CARD_PORTS = TOPO_MAX_PORTS / 2
};

/* What is counted for each node of the wiring. */
struct tally {
	unsigned parents;
	uint32_t latest_parent;
};

struct reader {
	struct topo_wiring wiring;
	GHashTable *switches, *hosts;
	GArray *entries;
	struct tally *tallies;
	unsigned names; /* in all lists so far */
};

static uint32_t find_switch(const struct reader *reader, const char *name, GError **error)
{
	g_autofree const char **names = NULL;
	const char *nearest;
	void *index;

	if (g_hash_table_lookup_extended(reader->switches, name, NULL, &index))
		return GPOINTER_TO_UINT(index);
	names = (const char **)g_hash_table_get_keys_as_array(reader->switches, NULL);
	nearest = topo_nearest_name(name, names);
	topo_fail(error, "%s has no SwitchName line; add one%s%s%s", name,
		  nearest ? ", or did you mean " : "", nearest ?: "", nearest ? "?" : "");
	return TOPO_NONE;
}

static uint32_t find_host(struct reader *reader, const char *name, GError **error)
{
	uint32_t index = topo_wiring_meet(&reader->wiring, reader->hosts, name, error);

	if (index != TOPO_NONE) {
		topo_wiring_node(&reader->wiring, index)->type = TOPO_ADAPTER;
		topo_wiring_node(&reader->wiring, index)->is_host = true;
	}
	return index;
}

static bool cable(struct reader *reader, struct topo_wire_end child, uint32_t parent,
		  GError **error)
{
	struct topo_wire wire = { .place = reader->wiring.builder->place,
				  .ends = { child, { .node = parent } },
				  .link = TOPO_DEFAULT_LINK };

	return topo_wiring_add(&reader->wiring, wire, error);
}

/* A node on several switches has an adapter for each. */
static bool add_child(struct reader *reader, uint32_t parent, bool is_host, const char *name,
		      GError **error)
{
	struct topo_builder *builder = reader->wiring.builder;
	uint32_t child =
		is_host ? find_host(reader, name, error) : find_switch(reader, name, error);
	struct topo_wire_end end = { .node = child };
	struct tally *tally;

	if (child == TOPO_NONE)
		return false;
	if (child == parent)
		return topo_fail(error, "%s is among its own Switches; take it out", name);
	tally = &reader->tallies[child];
	if (tally->parents && tally->latest_parent == parent) {
		topo_warn(builder, builder->place, "%s is listed twice, but gets one cable", name);
		return true;
	}
	tally->latest_parent = parent;
	end.adapter = is_host ? tally->parents : 0;
	tally->parents++;
	return cable(reader, end, parent, error);
}

static bool add_children(struct reader *reader, uint32_t parent, const char *list, bool is_host,
			 GError **error)
{
	g_autoptr(GPtrArray) names = list ? topo_expand(list, error) : NULL;

	if (!names)
		return !list;
	reader->names += names->len;
	if (reader->names > TOPO_MAX_WIRES)
		return topo_fail(error, "the lists have more than %d names; shorten the ranges",
				 TOPO_MAX_WIRES);
	for (unsigned i = 0; i < names->len; i++)
		if (!add_child(reader, parent, is_host, names->pdata[i], error))
			return false;
	return true;
}

/* Moves `count` cables from `first` on to a new switch below `director`. */
static bool add_line_card(struct reader *reader, uint32_t director, unsigned number, unsigned first,
			  unsigned count, unsigned uplinks, GError **error)
{
	struct topo_wiring *wiring = &reader->wiring;
	g_autoptr(GHashTable) unseen = topo_name_table_new();
	g_autofree char *label =
		g_strdup_printf("%s-L%02u", topo_wiring_node(wiring, director)->label, number);
	uint32_t card = topo_wiring_meet(wiring, unseen, label, error);

	for (unsigned i = first; card != TOPO_NONE && i < first + count; i++)
		topo_wire(wiring, i)->ends[1].node = card;
	for (unsigned i = 0; card != TOPO_NONE && i < uplinks; i++)
		if (!cable(reader, (struct topo_wire_end){ .node = card }, director, error))
			return false;
	return card != TOPO_NONE;
}

/* Sites list a director switch, or a whole fabric, as one switch that no chip could be. */
static bool fit_ports(struct reader *reader, uint32_t node, unsigned first, unsigned count,
		      GError **error)
{
	struct topo_builder *builder = reader->wiring.builder;
	unsigned parents = reader->tallies[node].parents;
	unsigned cards = (count + LINE_CARD_PORTS - 1) / LINE_CARD_PORTS, uplinks;

	if (count + parents <= TOPO_MAX_PORTS || cards + parents > TOPO_MAX_PORTS)
		return true;
	uplinks = MIN((TOPO_MAX_PORTS - parents) / cards, LINE_CARD_PORTS);
	builder->place = topo_wiring_node(&reader->wiring, node)->place;
	topo_warn(
		builder, builder->place,
		"%s has %u cables, more than a switch has ports; %u switches below it share them, with %u uplinks each",
		topo_wiring_node(&reader->wiring, node)->label, count + parents, cards, uplinks);
	for (unsigned i = 0; i < cards; i++)
		if (!add_line_card(reader, node, i + 1, first + i * LINE_CARD_PORTS,
				   MIN(count - i * LINE_CARD_PORTS, LINE_CARD_PORTS), uplinks,
				   error))
			return false;
	return true;
}

static bool lay_cables(struct reader *reader, GError **error)
{
	unsigned count = reader->entries->len;
	g_autofree unsigned *firsts = g_new0(unsigned, count + 1);

	for (unsigned i = 0; i < count; i++) {
		const struct topo_slurm_entry *entry =
			&g_array_index(reader->entries, struct topo_slurm_entry, i);

		reader->wiring.builder->place = topo_wiring_node(&reader->wiring, i)->place;
		if (!add_children(reader, i, entry->nodes, true, error) ||
		    !add_children(reader, i, entry->switches, false, error))
			return false;
		firsts[i + 1] = reader->wiring.wires->len;
	}
	for (unsigned i = 0; i < count; i++)
		if (!fit_ports(reader, i, firsts[i], firsts[i + 1] - firsts[i], error))
			return false;
	return true;
}

bool topo_read_slurm(struct topo_builder *builder, const char *text, GError **error)
{
	g_autoptr(GHashTable) switches = topo_name_table_new();
	g_autoptr(GHashTable) hosts = topo_name_table_new();
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct topo_slurm_entry));
	g_autofree struct tally *tallies = g_new0(struct tally, TOPO_MAX_NODES);
	struct reader reader = { topo_wiring_start(builder), switches, hosts, entries,
				 .tallies = tallies };
	bool done = topo_slurm_parse(&reader.wiring, switches, entries, text, error) &&
		    lay_cables(&reader, error) && topo_wiring_build(&reader.wiring, error);

	topo_wiring_clear(&reader.wiring);
	return done;
}
