#include "topo/read/yaml_document.h"

#include <string.h>

#include "topo/names.h"
#include "topo/number.h"
#include "topo/range.h"

enum {
	MAX_DEPTH = 16,
	MAX_VALUES = 2000000,
	MAX_BYTES = 4096,   /* of a description, which a range gives to each of its nodes */
	MAX_ANCHORS = 1000, /* libyaml compares each with all before it */
	MAX_ALIASED_MIB = 1024,
};

struct census {
	unsigned depth, values, anchors, documents;
	size_t aliases, longest_value;
};

/* The way out, by the character at which the parser stopped and by its complaint. */
static const char *syntax_advice(const yaml_parser_t *parser, const char *text)
{
	const char *at = text;

	for (size_t i = 0; i < parser->problem_mark.index && *at; i++)
		at = g_utf8_find_next_char(at, NULL);
	if (*at == '[' && strstr(parser->problem, "expected ','"))
		return "inside [...] or {...}, quote the name, as in \"h[1-16]\"";
	if (*at == '`')
		return "remove the ``` lines around the text";
	if (*at == '\t')
		return "indent with spaces, not tabs";
	return "check the indentation, quotes and colons here and on the line above";
}

static bool fail_syntax(struct topo_yaml *yaml, const yaml_parser_t *parser, const char *text,
			GError **error)
{
	unsigned *line = &yaml->builder->place.line;

	if (parser->error == YAML_MEMORY_ERROR)
		g_error("out of memory");
	if (parser->error == YAML_READER_ERROR) {
		*line = 1;
		for (size_t i = 0; i < parser->problem_offset && text[i]; i++)
			*line += text[i] == '\n';
		return topo_fail(error, "invalid YAML (%s); save the file as plain UTF-8",
				 parser->problem);
	}
	/* A key or quote that is never closed shows only further down. */
	*line = 1 + (unsigned)(parser->error == YAML_SCANNER_ERROR &&
					       !strstr(parser->problem, "tab") && parser->context
				       ? parser->context_mark.line
				       : parser->problem_mark.line);
	return topo_fail(error, "invalid YAML (%s); %s", parser->problem,
			 syntax_advice(parser, text));
}

static bool holds_something(const yaml_event_t *event)
{
	return event->type == YAML_SEQUENCE_START_EVENT ||
	       event->type == YAML_MAPPING_START_EVENT ||
	       (event->type == YAML_SCALAR_EVENT && event->data.scalar.length);
}

static void count_event(struct census *census, const yaml_event_t *event)
{
	/* A stray "---" at the end starts a document too, but an empty one. */
	census->documents += census->depth == 0 && holds_something(event);
	switch (event->type) {
	case YAML_SEQUENCE_START_EVENT:
		census->anchors += event->data.sequence_start.anchor != NULL;
		census->depth++;
		break;
	case YAML_MAPPING_START_EVENT:
		census->anchors += event->data.mapping_start.anchor != NULL;
		census->depth++;
		break;
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		census->depth--;
		return;
	case YAML_SCALAR_EVENT:
		census->anchors += event->data.scalar.anchor != NULL;
		census->longest_value = MAX(census->longest_value, event->data.scalar.length);
		break;
	case YAML_ALIAS_EVENT:
		census->aliases++;
		break;
	default:
		break;
	}
	census->values++;
}

static bool check_census(const struct census *census, GError **error)
{
	if (census->depth > MAX_DEPTH)
		return topo_fail(error, "nested more than %d deep; check the brackets", MAX_DEPTH);
	if (census->values > MAX_VALUES)
		return topo_fail(error, "more than %d values; use ranges", MAX_VALUES);
	if (census->anchors > MAX_ANCHORS)
		return topo_fail(error, "more than %d anchors; use ranges", MAX_ANCHORS);
	if (census->aliases * census->longest_value > (size_t)MAX_ALIASED_MIB << 20)
		return topo_fail(error,
				 "the aliases may repeat more than %d MiB of text; use ranges",
				 MAX_ALIASED_MIB);
	if (census->documents > 1)
		return topo_fail(error, "a second YAML document starts here; keep one to a file");
	return true;
}

/* Streams through the whole text, so that no tree is built from one that is beyond the limits. */
static bool survey(struct topo_yaml *yaml, yaml_parser_t *parser, const char *text, GError **error)
{
	struct census census = { 0 };
	yaml_event_t event;
	bool ended;

	do {
		if (!yaml_parser_parse(parser, &event))
			return fail_syntax(yaml, parser, text, error);
		yaml->builder->place.line = (unsigned)event.start_mark.line + 1;
		count_event(&census, &event);
		ended = event.type == YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
		if (!check_census(&census, error))
			return false;
	} while (!ended);
	return true;
}

static void start_parser(yaml_parser_t *parser, const char *text)
{
	if (!yaml_parser_initialize(parser))
		g_error("out of memory");
	yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

bool topo_yaml_parse(struct topo_yaml *yaml, const char *text, GError **error)
{
	yaml_parser_t parser;
	bool sound;

	start_parser(&parser, text);
	sound = survey(yaml, &parser, text, error);
	yaml_parser_delete(&parser);
	if (!sound)
		return false;
	start_parser(&parser, text);
	sound = yaml_parser_load(&parser, &yaml->document) ||
		fail_syntax(yaml, &parser, text, error);
	yaml_parser_delete(&parser);
	return sound;
}

void topo_yaml_visit(struct topo_yaml *yaml, const yaml_node_t *node)
{
	if (node)
		yaml->builder->place.line = (unsigned)node->start_mark.line + 1;
}

static bool is_empty(const yaml_node_t *node)
{
	static const char *const spellings[] = { "", "~", "null", "Null", "NULL", NULL };

	return !node || (node->type == YAML_SCALAR_NODE &&
			 g_strv_contains(spellings, (const char *)node->data.scalar.value));
}

bool topo_yaml_expect(struct topo_yaml *yaml, const yaml_node_t *node, yaml_node_type_t type,
		      const char *wanted, GError **error)
{
	topo_yaml_visit(yaml, node);
	if (is_empty(node) || node->type == type)
		return true;
	if (node->type == YAML_SCALAR_NODE)
		return topo_fail(error, "expected %s, not '%s'", wanted,
				 (const char *)node->data.scalar.value);
	return topo_fail(error, "expected %s, not %s", wanted,
			 node->type == YAML_SEQUENCE_NODE ? "a list" : "'key: value'");
}

size_t topo_yaml_count(const yaml_node_t *node)
{
	if (node && node->type == YAML_SEQUENCE_NODE)
		return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
	if (node && node->type == YAML_MAPPING_NODE)
		return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
	return 0;
}

const yaml_node_t *topo_yaml_key(struct topo_yaml *yaml, const yaml_node_t *mapping, size_t index)
{
	return yaml_document_get_node(&yaml->document,
				      mapping->data.mapping.pairs.start[index].key);
}

const yaml_node_t *topo_yaml_value(struct topo_yaml *yaml, const yaml_node_t *node, size_t index)
{
	int id = node->type == YAML_MAPPING_NODE ? node->data.mapping.pairs.start[index].value
						 : node->data.sequence.items.start[index];

	return yaml_document_get_node(&yaml->document, id);
}

static bool find_key(const char *key, const char *const *keys, size_t *index, GError **error)
{
	for (*index = 0; keys[*index]; ++*index)
		if (topo_same_name(key, keys[*index]))
			return true;
	if (strchr(key, ':'))
		return topo_fail(error, "unknown key '%s'; put a space after the colon", key);
	if (strstr(key, " -- "))
		return topo_fail(
			error,
			"'%s' is followed by a colon and a space; write a port as leaf1:3, and put 'link:' before a link that has settings",
			key);
	return topo_fail_unknown(error, "key", key, keys);
}

bool topo_yaml_fields(struct topo_yaml *yaml, const yaml_node_t *mapping, const char *const *keys,
		      const yaml_node_t **values, GError **error)
{
	char wanted[64];

	g_snprintf(wanted, sizeof(wanted), "settings such as '%s: ...'", keys[0]);
	if (!topo_yaml_expect(yaml, mapping, YAML_MAPPING_NODE, wanted, error))
		return false;
	for (size_t i = 0; i < topo_yaml_count(mapping); i++) {
		const char *key = "";
		size_t index;

		if (!topo_yaml_text(yaml, topo_yaml_key(yaml, mapping, i), "a key", &key, error) ||
		    !find_key(key, keys, &index, error))
			return false;
		if (values[index])
			return topo_fail(error, "'%s' is given twice; keep one", key);
		values[index] = topo_yaml_value(yaml, mapping, i);
	}
	return true;
}

bool topo_yaml_text(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		    const char **text, GError **error)
{
	if (!node)
		return true;
	if (!topo_yaml_expect(yaml, node, YAML_SCALAR_NODE, what, error))
		return false;
	*text = (const char *)node->data.scalar.value;
	if (strlen(*text) != node->data.scalar.length)
		return topo_fail(error, "there is a zero byte after '%s'; remove it", *text);
	return true;
}

bool topo_yaml_number(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		      unsigned min, unsigned max, unsigned *number, GError **error)
{
	const char *text = NULL;

	return topo_yaml_text(yaml, node, "a number", &text, error) &&
	       (!text || topo_parse_number(text, what, min, max, number, error));
}

bool topo_yaml_truth(struct topo_yaml *yaml, const yaml_node_t *node, bool *truth, GError **error)
{
	const char *text = NULL;

	if (!topo_yaml_text(yaml, node, "true or false", &text, error))
		return false;
	if (!text)
		return true;
	*truth = topo_same_name(text, "true");
	return *truth || topo_same_name(text, "false") ||
	       topo_fail(error, "expected true or false, not '%s'", text);
}

static bool unescape(const char *text, GString *bytes, GError **error)
{
	for (const char *c = text; *c; c++) {
		bool is_hex = c[0] == '\\' && c[1] == 'x' && g_ascii_isxdigit(c[2]) &&
			      g_ascii_isxdigit(c[3]);
		int byte =
			is_hex ? g_ascii_xdigit_value(c[2]) << 4 | g_ascii_xdigit_value(c[3]) : 0;

		if (*c == '\\' && !byte)
			return topo_fail(
				error,
				"cannot read the escape at '%s'; write a byte as \\x01 to \\xff, and a backslash as \\x5c",
				c);
		g_string_append_c(bytes, (char)(byte ? byte : *c));
		c += byte ? strlen("xNN") : 0;
	}
	return true;
}

bool topo_yaml_bytes(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		     char **bytes, GError **error)
{
	static const char *const keys[] = { "escaped", NULL };
	bool is_escaped = node && node->type == YAML_MAPPING_NODE;
	const yaml_node_t *value = is_escaped ? NULL : node;
	g_autoptr(GString) result = NULL;
	const char *text = NULL;

	if ((is_escaped && !topo_yaml_fields(yaml, node, keys, &value, error)) ||
	    !topo_yaml_text(yaml, value, what, &text, error))
		return false;
	if (!text)
		return true;
	result = g_string_new(is_escaped ? "" : text);
	if (is_escaped && !unescape(text, result, error))
		return false;
	if (result->len > MAX_BYTES)
		return topo_fail(error, "%s of %zu bytes is too long; shorten it to %d", what,
				 result->len, MAX_BYTES);
	g_free(*bytes);
	*bytes = g_strdup(result->str);
	return true;
}

GPtrArray *topo_yaml_names(struct topo_yaml *yaml, const yaml_node_t *node, GError **error)
{
	const char *list = "";

	if (!topo_yaml_text(yaml, node, "names such as h[1-16] or leaf1:3", &list, error))
		return NULL;
	return topo_expand(list, error);
}

static bool take_names(struct topo_yaml *yaml, const yaml_node_t *node, topo_yaml_take_fn *take,
		       void *context, GError **error)
{
	g_autoptr(GPtrArray) names = topo_yaml_names(yaml, node, error);

	for (unsigned i = 0; names && i < names->len; i++)
		if (!take(yaml, names->pdata[i], context, error))
			return false;
	return names != NULL;
}

bool topo_yaml_each_name(struct topo_yaml *yaml, const yaml_node_t *node, topo_yaml_take_fn *take,
			 void *context, GError **error)
{
	if (!node || node->type != YAML_SEQUENCE_NODE)
		return !node || take_names(yaml, node, take, context, error);
	for (size_t i = 0; i < topo_yaml_count(node); i++)
		if (!take_names(yaml, topo_yaml_value(yaml, node, i), take, context, error))
			return false;
	return true;
}
