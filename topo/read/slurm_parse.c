/* The lines of a topology.conf, and of the files that it includes. */
#include <string.h>

#include "topo/input.h"
#include "topo/names.h"
#include "topo/read/lines.h"
#include "topo/read/readers.h"
#include "topo/read/slurm.h"

enum {
	MAX_INCLUDES = 1000,
	MAX_INCLUDE_DEPTH = 8,
	MAX_INCLUDED_MIB = 128,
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

struct parser {
	struct topo_wiring *wiring;
	GHashTable *switches;
	GArray *entries;
	unsigned includes, include_depth;
	size_t included_size;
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

static const char *keep_list(const struct parser *parser, const char *list)
{
	return list && *list && strcmp(list, "(null)") != 0
		       ? g_string_chunk_insert(parser->wiring->strings, list)
		       : NULL;
}

static void note_link_speed(struct parser *parser, const char *speed)
{
	struct topo_builder *builder = parser->wiring->builder;

	if (!parser->link_speed)
		parser->link_speed = g_string_chunk_insert(parser->wiring->strings, speed);
	if (parser->has_mixed_speeds || strcmp(parser->link_speed, speed) == 0)
		return;
	parser->has_mixed_speeds = true;
	topo_warn(builder, builder->place,
		  "LinkSpeed has no unit, so it is left out, and all cables run at one speed");
}

static bool fail_repeat(const struct topo_wiring_node *first, GError **error)
{
	return topo_fail(error, "%s is also on line %u of %s; keep one line for each switch",
			 first->label, first->place.line, first->place.file);
}

static bool add_entry(struct parser *parser, const char *const *values, GError **error)
{
	struct topo_builder *builder = parser->wiring->builder;
	struct topo_slurm_entry entry = { .switches = keep_list(parser, values[SWITCHES]) };
	uint32_t node;

	if (!values[NAME] || !*values[NAME])
		return topo_fail(
			error,
			"this line has no SwitchName; add one, or end the line above with '\\'");
	node = topo_wiring_meet(parser->wiring, parser->switches, values[NAME], error);
	if (node == TOPO_NONE)
		return false;
	if (node < parser->entries->len)
		return fail_repeat(topo_wiring_node(parser->wiring, node), error);
	/* scontrol gives an upper switch the nodes of all those below it. */
	if (!values[LEVEL] || !entry.switches)
		entry.nodes = keep_list(parser, values[NODES]);
	if (!entry.nodes && !entry.switches)
		topo_warn(builder, builder->place, "%s has neither Nodes nor Switches",
			  values[NAME]);
	if (values[LINK_SPEED])
		note_link_speed(parser, values[LINK_SPEED]);
	g_array_append_val(parser->entries, entry);
	return true;
}

static bool read_lines(struct parser *parser, const char *text, GError **error);

static char *read_included_text(struct parser *parser, const char *path, GError **error)
{
	g_autofree char *shown = topo_printable(path);
	char *text;

	if (!topo_may_read_files(parser->wiring->builder, "write out what Include stands for",
				 error))
		return NULL;
	if (parser->include_depth == MAX_INCLUDE_DEPTH) {
		topo_fail(error, "Include leads through more than %d files; check it for a loop",
			  MAX_INCLUDE_DEPTH);
		return NULL;
	}
	if (parser->includes++ == MAX_INCLUDES || parser->included_size >> 20 >= MAX_INCLUDED_MIB) {
		topo_fail(error, "more than %d files or %d MiB are included; include fewer",
			  MAX_INCLUDES, MAX_INCLUDED_MIB);
		return NULL;
	}
	text = topo_read_input(path, error);
	parser->included_size += text ? strlen(text) : 0;
	if (!text)
		topo_fail_at(error, shown, 0);
	return text;
}

/* A relative path starts at the folder of the file that has the line. */
static bool include(struct parser *parser, const char *name, GError **error)
{
	struct topo_builder *builder = parser->wiring->builder;
	const char *outer_path = builder->path;
	struct topo_place outer_place = builder->place;
	g_autofree char *path = topo_path_beside(outer_path, name);
	g_autofree char *text = read_included_text(parser, path, error);

	if (!text)
		return false;
	parser->include_depth++;
	topo_begin_file(builder, path);
	if (!topo_survey_lines(builder, text, error) || !read_lines(parser, text, error))
		return false;
	parser->include_depth--;
	builder->path = outer_path;
	builder->place = outer_place;
	return true;
}

static bool read_line(struct parser *parser, char *line, GError **error)
{
	const char *values[KEY_COUNT] = { 0 };

	if (!g_ascii_strncasecmp(line, "Include", strlen("Include")) &&
	    g_ascii_isspace(line[strlen("Include")]))
		return include(parser, g_strchug(line + strlen("Include")), error);
	if (!key_size(line))
		return !*line || topo_skip_line(parser->wiring->builder, line);
	for (; *line; line += strspn(line, BLANKS))
		if (!read_pair(&line, values, error))
			return false;
	return add_entry(parser, values, error);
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

static bool read_lines(struct parser *parser, const char *text, GError **error)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned number = 1; *text; number++) {
		parser->wiring->builder->place.line = number;
		for (g_string_truncate(line, 0); take_line(&text, line); number++)
			if (!*text)
				return topo_fail(error,
						 "the file ends after a '\\'; it is cut short");
		if (!read_line(parser, g_strstrip(topo_plain_spaces(line->str)), error))
			return false;
	}
	return true;
}

bool topo_slurm_parse(struct topo_wiring *wiring, GHashTable *switches, GArray *entries,
		      const char *text, GError **error)
{
	return read_lines(&(struct parser){ wiring, switches, .entries = entries }, text, error);
}
