/*
 * Slurm's topology.conf for its tree plugin, and what `scontrol show topology` prints:
 *
 *   SwitchName=leaf1 Nodes=n[001-016,020] LinkSpeed=100
 *   SwitchName=spine Switches=leaf[1-4]
 */
#include <string.h>

#include "topo/names.h"
#include "topo/range.h"
#include "topo/read/lines.h"
#include "topo/read/readers.h"
#include "topo/read/wiring.h"

enum {
	LINE_CARD_PORTS = TOPO_MAX_PORTS / 2
};

enum key {
	NAME,
	NODES,
	SWITCHES,
	LINK_SPEED,
	LEVEL,
	KEY_COUNT,
};

static const char *const keys[] = { "SwitchName", "Nodes", "Switches", "LinkSpeed", "Level", NULL };

struct entry {
	uint32_t node;
	const char *children[KEY_COUNT]; /* its NODES and SWITCHES */
};

/* What is counted for each node of the wiring. */
struct tally {
	unsigned parents;
	unsigned latest_line; /* that named it as a child */
};

struct reader {
	struct topo_wiring wiring;
	GHashTable *switches, *hosts;
	GArray *entries;
	struct tally *tallies;
	unsigned names; /* in all lists so far */
	const char *link_speed;
	bool has_mixed_speeds;
};

#define BLANKS " \t"

/* The size of the key that `text` starts with, if '=' follows it; else 0. */
static size_t key_size(const char *text)
{
	size_t size = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z);

	return text[size + strspn(text + size, BLANKS)] == '=' ? size : 0;
}

/* `*text` is just after an '='. Returns NULL if a quote stays open. */
static const char *cut_value(char **text)
{
	char *value = *text + strspn(*text, BLANKS);
	bool is_quoted = *value == '"';
	char *end = value + is_quoted + strcspn(value + is_quoted, is_quoted ? "\"" : BLANKS);

	if (value != *text && key_size(value))
		return "";
	if (is_quoted && !*end)
		return NULL;
	*text = end + (*end != '\0');
	*end = '\0';
	return value + is_quoted;
}

static bool fail_key(const char *key, GError **error)
{
	if (!g_ascii_strncasecmp(key, "Block", strlen("Block")) || topo_same_name(key, "RingName"))
		return topo_fail(
			error,
			"%s groups nodes, but does not say how they are cabled; give a file with SwitchName lines",
			key);
	return topo_fail_unknown(error, "key", key, keys);
}

static bool read_pair(char **text, const char **values, GError **error)
{
	char *key = *text;
	size_t size = key_size(key);
	enum key index = 0;

	if (!size)
		return topo_fail(error, "expected KEY=VALUE, not '%s'; a list has no spaces in it",
				 key);
	*text = strchr(key, '=') + 1;
	key[size] = '\0';
	while (keys[index] && !topo_same_name(key, keys[index]))
		index++;
	if (!keys[index])
		return fail_key(key, error);
	if (values[index])
		return topo_fail(error, "%s is given twice; keep one, with one switch to a line",
				 key);
	values[index] = cut_value(text);
	return values[index] || topo_fail(error, "the quote after %s is not closed", key);
}

static const char *keep_list(const struct reader *reader, const char *list)
{
	return list && *list && strcmp(list, "(null)") != 0
		       ? g_string_chunk_insert(reader->wiring.strings, list)
		       : NULL;
}

static void note_link_speed(struct reader *reader, const char *speed)
{
	struct topo_builder *builder = reader->wiring.builder;

	if (!reader->link_speed)
		reader->link_speed = g_string_chunk_insert(reader->wiring.strings, speed);
	if (reader->has_mixed_speeds || strcmp(reader->link_speed, speed) == 0)
		return;
	reader->has_mixed_speeds = true;
	topo_warn(builder, builder->place,
		  "LinkSpeed has no unit, so it is left out, and all cables run at one speed");
}

static bool add_entry(struct reader *reader, const char *const *values, GError **error)
{
	struct topo_builder *builder = reader->wiring.builder;
	struct entry entry = { .children[SWITCHES] = keep_list(reader, values[SWITCHES]) };

	if (!values[NAME] || !*values[NAME])
		return topo_fail(
			error,
			"this line has no SwitchName; add one, or end the line above with '\\'");
	entry.node = topo_wiring_meet(&reader->wiring, reader->switches, values[NAME], error);
	if (entry.node == TOPO_NONE)
		return false;
	if (entry.node < reader->entries->len)
		return topo_fail(error, "%s is also on line %u; keep one line for each switch",
				 values[NAME], topo_wiring_node(&reader->wiring, entry.node)->line);
	/* scontrol gives an upper switch the nodes of all those below it. */
	if (!values[LEVEL] || !entry.children[SWITCHES])
		entry.children[NODES] = keep_list(reader, values[NODES]);
	if (!entry.children[NODES] && !entry.children[SWITCHES])
		topo_warn(builder, builder->place, "%s has neither Nodes nor Switches",
			  values[NAME]);
	if (values[LINK_SPEED])
		note_link_speed(reader, values[LINK_SPEED]);
	g_array_append_val(reader->entries, entry);
	return true;
}

static bool read_line(struct reader *reader, char *line, GError **error)
{
	const char *values[KEY_COUNT] = { 0 };

	if (!g_ascii_strncasecmp(line, "Include", strlen("Include")) &&
	    g_ascii_isspace(line[strlen("Include")]))
		return topo_fail(error, "Include is not supported; put that file's lines here");
	if (!key_size(line))
		return !*line || topo_skip_line(reader->wiring.builder, line);
	for (; *line; line += strspn(line, BLANKS))
		if (!read_pair(&line, values, error))
			return false;
	return add_entry(reader, values, error);
}

/* Appends one line without its comment. Returns whether a '\' joins the next one to it. */
static bool take_line(const char **text, GString *line)
{
	size_t size = strcspn(*text, "#\n");
	bool goes_on;

	while (size && g_ascii_isspace((*text)[size - 1]))
		size--;
	goes_on = size && (*text)[size - 1] == '\\';
	g_string_append_len(line, *text, (gssize)(size - goes_on));
	*text = strchrnul(*text, '\n');
	*text += **text == '\n';
	if (line->len && line->str[line->len - 1] == ',')
		*text += strspn(*text, BLANKS);
	return goes_on;
}

static bool read_lines(struct reader *reader, const char *text, GError **error)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned number = 1; *text; number++) {
		reader->wiring.builder->place.line = number;
		for (g_string_truncate(line, 0); take_line(&text, line); number++)
			if (!*text)
				return topo_fail(error,
						 "the file ends after a '\\'; it is cut short");
		if (!read_line(reader, g_strstrip(topo_plain_spaces(line->str)), error))
			return false;
	}
	return true;
}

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
	struct topo_wire wire = { .line = reader->wiring.builder->place.line,
				  .ends = { child, { .node = parent } },
				  .link = TOPO_DEFAULT_LINK };

	return topo_wiring_add(&reader->wiring, wire, error);
}

/* A node on several switches has an adapter for each. */
static bool add_child(struct reader *reader, uint32_t parent, enum key key, const char *name,
		      GError **error)
{
	struct topo_builder *builder = reader->wiring.builder;
	uint32_t child =
		key == NODES ? find_host(reader, name, error) : find_switch(reader, name, error);
	struct topo_wire_end end = { .node = child };
	struct tally *tally;

	if (child == TOPO_NONE)
		return false;
	if (child == parent)
		return topo_fail(error, "%s is among its own Switches; take it out", name);
	tally = &reader->tallies[child];
	if (tally->latest_line == builder->place.line) {
		topo_warn(builder, builder->place, "%s is listed twice, but gets one cable", name);
		return true;
	}
	tally->latest_line = builder->place.line;
	end.adapter = key == NODES ? tally->parents : 0;
	tally->parents++;
	return cable(reader, end, parent, error);
}

static bool add_children(struct reader *reader, const struct entry *entry, enum key key,
			 GError **error)
{
	g_autoptr(GPtrArray) names = topo_expand(entry->children[key], error);

	if (!names)
		return false;
	reader->names += names->len;
	if (reader->names > TOPO_MAX_WIRES)
		return topo_fail(error, "the lists have more than %d names; shorten the ranges",
				 TOPO_MAX_WIRES);
	for (unsigned i = 0; i < names->len; i++)
		if (!add_child(reader, entry->node, key, names->pdata[i], error))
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
	builder->place.line = topo_wiring_node(&reader->wiring, node)->line;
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
		const struct entry *entry = &g_array_index(reader->entries, struct entry, i);

		reader->wiring.builder->place.line = topo_wiring_node(&reader->wiring, i)->line;
		for (enum key key = NODES; key <= SWITCHES; key++)
			if (entry->children[key] && !add_children(reader, entry, key, error))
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
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
	g_autofree struct tally *tallies = g_new0(struct tally, TOPO_MAX_NODES);
	struct reader reader = { topo_wiring_start(builder), switches, hosts, entries,
				 .tallies = tallies };
	bool done = read_lines(&reader, text, error) && lay_cables(&reader, error) &&
		    topo_wiring_build(&reader.wiring, error);

	topo_wiring_clear(&reader.wiring);
	return done;
}
