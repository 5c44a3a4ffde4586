/*
 * The lines of a dump. White space may be anything or nothing, since terminals lose tabs.
 *
 *   vendid=0x2c9
 *   Switch 36 "S-0002c903007b78b0"  # "MF0;leaf1:SX6036/U1" enhanced port 0 lid 19 lmc 0
 *   [3] "H-e41d2d03005cf34c"[1](e41d2d03005cf34c)  # "h1 HCA-1" lid 3 4xFDR
 *
 *   Ca 1 "H-e41d2d03005cf34c"  # "h1 HCA-1"
 *   [1](e41d2d03005cf34c) "S-0002c903007b78b0"[3]  # lid 3 lmc 0 "MF0;leaf1:..." lid 19 4xFDR
 */
#include <inttypes.h>
#include <string.h>

#include "topo/names.h"
#include "topo/number.h"
#include "topo/read/dump.h"
#include "topo/read/lines.h"
#include "topo/read/name_map.h"
#include "topo/read/pattern.h"
#include "topo/read/readers.h"

enum pattern {
	/* Whole lines, in the order that they are tried. */
	PORT,
	RECORD,
	SETTING,
	HEADING,
	DIRECTIVE,
	BROKEN,
	LINE_PATTERNS,
	/* Parts of lines. */
	GUID_ID = LINE_PATTERNS,
	BARE_DESCRIPTION,
	PEER_GUID,
	SWITCH_LID,
	PORT_LID,
	RATE,
	MASK,
	PATTERN_COUNT,
};

#define EXTERNAL_PORT "(?:\\[ext\\h*\\d+\\]\\h*)?"
#define LID_AND_LMC "lid\\h*(\\d+)(?:\\h*lmc\\h*(\\d+))?"

static const char *const sources[PATTERN_COUNT] = {
	[PORT] = "^\\[(\\d+)\\]\\h*" EXTERNAL_PORT "(?:\\((?:0x)?([0-9a-f]{1,16})\\)\\h*)?"
		 "\"([^\"]+)\"\\h*+(?:\\[(\\d+)\\]|(?!\\[))(.*)",
	[RECORD] = "^(Switch|Ca|Hca|Rt)\\h*(\\d+)\\h*\"([^\"]+)\"(.*)",
	[SETTING] =
		"^(vendid|devid|sysimgguid|(?:switch|h?ca|rt)guid|width|(?:ext)?speed)s?\\h*=\\h*(\\w+)"
		"(?:\\(([0-9a-f]{1,16})\\))?",
	[HEADING] = "^(?:Chassis\\h*\\d|Non-Chassis Nodes|Hostname:)",
	[DIRECTIVE] = "^(?:include\\h*\"|module\\h*=|do\\h+\\w+\\h+\"|@\\h*\\[|\\w+guids?\\h*\\+)",
	[BROKEN] = "^(?:\\[\\d+\\](?!\\h+\\d|[-+]?\\h+Done)|\\[\\d*$|(?:Switch|Ca|Hca|Rt)\\h*\\d)",
	[GUID_ID] = "^[SHR]-([0-9a-f]{16})$",
	[BARE_DESCRIPTION] =
		"#\\h*(.*?)\\h*(?:\\b(?:(?:enhanced |base )?port 0 lid|(?:enhanced|base) port 0|lid \\d)|$)",
	[PEER_GUID] = "^\\h*" EXTERNAL_PORT "\\(([0-9a-f]{1,16})\\)",
	[SWITCH_LID] = "\\b" LID_AND_LMC,
	[PORT_LID] = "^[^\"]*?\\b" LID_AND_LMC,
	[RATE] = "\\b(\\d+x)([a-z]DR\\d*|[a-z]{1,2})?(?:\\h|$)",
	[MASK] = "\\b([wse])=(\\d+)",
};

struct parser {
	struct topo_dump *dump;
	GRegex *patterns[PATTERN_COUNT];
	struct topo_dump_record next;	 /* what the settings so far say of the next record */
	uint64_t guids[TOPO_ROUTER + 1]; /* for the next record of each type */
	struct topo_dump_port defaults;	 /* from ibsim's width= and speed= */
};

static GStrv match(const struct parser *parser, enum pattern pattern, const char *text)
{
	return topo_pattern_match(parser->patterns[pattern], text);
}

static const char *keep(const struct parser *parser, const char *text)
{
	return g_string_chunk_insert(parser->dump->strings, text);
}

/* An id that holds a GUID is the same in either letter case. */
static const char *keep_id(const struct parser *parser, const char *id, uint64_t *guid)
{
	g_auto(GStrv) groups = match(parser, GUID_ID, id);
	char *kept = g_string_chunk_insert(parser->dump->strings, id);

	for (char *c = kept; groups && *c; c++)
		*c = (char)(c == kept ? g_ascii_toupper(*c) : g_ascii_tolower(*c));
	if (groups && guid)
		*guid = g_ascii_strtoull(groups[1], NULL, 16);
	return kept;
}

/* What follows a description; it may hold anything itself, quotes included. */
static const char *after_quotes(const char *text)
{
	const char *quote = strrchr(text, '"');

	return quote ? quote + 1 : text;
}

/* The text between the first and the last quote, or NULL. */
static const char *keep_quoted(const struct parser *parser, const char *text)
{
	const char *first = strchr(text, '"'), *last = strrchr(text, '"');

	return first != last ? g_string_chunk_insert_len(parser->dump->strings, first + 1,
							 last - first - 1)
			     : NULL;
}

/* The permissive LID, 65535, stands for "unassigned" too. */
bool topo_dump_parse_lid(const char *text, unsigned *lid, GError **error)
{
	return strcmp(text, "65535") == 0 ||
	       topo_parse_number(text, "lid", 0, TOPO_MAX_LID, lid, error);
}

static bool read_lid(const struct parser *parser, enum pattern pattern, const char *text,
		     unsigned *lid, unsigned *lmc, GError **error)
{
	g_auto(GStrv) groups = match(parser, pattern, text);

	if (!groups)
		return true;
	return topo_dump_parse_lid(groups[1], lid, error) &&
	       (!*lid || !*groups[2] ||
		topo_parse_number(groups[2], "lmc", 0, TOPO_MAX_LMC, lmc, error));
}

/*
 * ibsim's w=, s= and e= are PortInfo's masks of enabled widths, speeds and extended speeds, of
 * which the best wins. Its sample files say that w=4 means four lanes, so that is an exception.
 */
static bool apply_mask(struct topo_dump_port *port, char kind, const char *text, GError **error)
{
	static const unsigned widths[] = { 1, 4, 8, 12, 2 };
	unsigned mask, top_bit;

	if (!topo_parse_number(text, kind == 'w' ? "the width mask" : "the speed mask", 0,
			       kind == 's' ? 7 : 31, &mask, error))
		return false;
	if (mask == 0)
		return true;
	if (kind == 'w' && (mask & 0xe))
		mask &= 0xf;
	top_bit = g_bit_storage(mask) - 1;
	if (kind == 'w')
		port->width = mask == 4 ? 4 : widths[top_bit];
	else
		port->speed = (kind == 's' ? TOPO_SDR : TOPO_FDR) + top_bit;
	return true;
}

static bool read_masks(const struct parser *parser, const char *text, struct topo_dump_port *port,
		       GError **error)
{
	for (;;) {
		g_auto(GStrv) groups = strchr(text, '=') ? match(parser, MASK, text) : NULL;

		if (!groups)
			return true;
		if (!apply_mask(port, g_ascii_tolower(*groups[1]), groups[2], error))
			return false;
		text = strchr(text, '=') + 1;
	}
}

/* "4xFDR". Either half may be "???" instead, and then stays unknown. */
static bool read_rate(const struct parser *parser, const char *text, struct topo_dump_port *port,
		      GError **error)
{
	g_autofree char *known = g_strdelimit(g_strdup(text), "?", ' ');
	g_auto(GStrv) groups = match(parser, RATE, known);
	struct topo_link link = { .speed = TOPO_UNKNOWN_SPEED };

	if (!groups)
		return read_masks(parser, text, port, error);
	if (!topo_link_parse_width(&link, groups[1], error) ||
	    (*groups[2] && !topo_link_parse_speed(&link, groups[2], error)))
		return false;
	port->width = link.width;
	port->speed = link.speed;
	return true;
}

bool topo_dump_check_port_count(unsigned count, GError **error)
{
	return count <= TOPO_MAX_TOTAL_PORTS ||
	       topo_fail(error, "more than %d ports in all; keep one subnet to a file",
			 TOPO_MAX_TOTAL_PORTS);
}

/* `rest` follows the far port's number. */
static void read_peer(const struct parser *parser, const char *rest, struct topo_dump_port *port)
{
	g_auto(GStrv) groups = match(parser, PEER_GUID, rest);

	port->peer_guid = groups ? g_ascii_strtoull(groups[1], NULL, 16) : 0;
	port->peer_description = keep_quoted(parser, rest);
}

static bool read_port(struct parser *parser, char **groups, GError **error)
{
	struct topo_dump *dump = parser->dump;
	struct topo_dump_port port = parser->defaults;
	struct topo_dump_record *record;

	if (dump->records->len == 0)
		return topo_fail(
			error,
			"a port comes before any Switch or Ca line; the start of the file is missing");
	port.line = dump->builder->place.line;
	port.record = dump->records->len - 1;
	port.guid = g_ascii_strtoull(groups[2], NULL, 16);
	port.peer_id = keep_id(parser, groups[3], NULL);
	read_peer(parser, groups[5], &port);
	record = topo_dump_record(dump, port.record);
	if (!topo_parse_number(groups[1], "the port", 1, record->port_count, &port.number, error) ||
	    !topo_parse_number(*groups[4] ? groups[4] : "1", "the far port", 1, TOPO_MAX_PORTS,
			       &port.peer_port, error) ||
	    !read_rate(parser, after_quotes(groups[5]), &port, error) ||
	    (record->type != TOPO_SWITCH &&
	     !read_lid(parser, PORT_LID, groups[5], &port.lid, &port.lmc, error)))
		return false;
	for (unsigned i = record->first_port; i < dump->ports->len; i++)
		if (topo_dump_port(dump, i)->number == port.number)
			return topo_fail(
				error,
				"port %u of \"%s\" is also on line %u; remove one, or restore a lost Switch or Ca line",
				port.number, record->id, topo_dump_port(dump, i)->line);
	g_array_append_val(dump->ports, port);
	record->listed_ports++;
	return topo_dump_check_port_count(dump->ports->len, error);
}

/* Old dumps have no quotes around it, and typed files may have none at all. */
static const char *read_description(const struct parser *parser, const char *rest, const char *id)
{
	const char *quoted = keep_quoted(parser, rest);
	g_auto(GStrv) groups = quoted ? NULL : match(parser, BARE_DESCRIPTION, rest);

	if (quoted)
		return quoted;
	return groups && *groups[1] ? keep(parser, groups[1]) : id;
}

/* Of "Switch", "switchguid", "Hca" and the like. */
static enum topo_node_type type_of(const char *word)
{
	char initial = g_ascii_tolower(*word);

	return initial == 's' ? TOPO_SWITCH : initial == 'r' ? TOPO_ROUTER : TOPO_ADAPTER;
}

static bool read_record(struct parser *parser, char **groups, GError **error)
{
	struct topo_dump *dump = parser->dump;
	struct topo_dump_record record = parser->next;
	g_auto(GStrv) guid_id = match(parser, GUID_ID, groups[3]);

	if (!topo_check_node_count(dump->records->len + 1, error))
		return false;
	record.line = dump->builder->place.line;
	record.type = type_of(groups[1]);
	record.guid = parser->guids[record.type];
	record.id = keep_id(parser, groups[3], &record.guid);
	record.typed = !guid_id;
	record.alias = topo_name_map_find(dump->builder->name_map, record.guid);
	record.description = read_description(parser, groups[4], record.id);
	record.first_port = dump->ports->len;
	if (!topo_parse_number(groups[2], "the number of ports", 1, TOPO_MAX_PORTS,
			       &record.port_count, error) ||
	    !read_lid(parser, SWITCH_LID, after_quotes(groups[4]), &record.lid, &record.lmc, error))
		return false;
	g_array_append_val(dump->records, record);
	if (parser->guids[record.type] && parser->guids[record.type] != record.guid)
		return topo_fail(
			error,
			"the GUID of \"%s\" is not the one that is set above it, 0x%" PRIx64
			"; correct one of them",
			record.id, parser->guids[record.type]);
	/*
	 * ibsim counts on from a GUID that is set, and its files set
	 * the vendor and device for many.
	 */
	parser->guids[record.type] =
		record.typed && record.guid
			? record.guid + 1 + (record.type == TOPO_SWITCH ? 0 : record.port_count)
			: 0;
	parser->next = (struct topo_dump_record){ .vendor_id = record.vendor_id,
						  .device_id = record.device_id };
	return true;
}

static bool read_setting(struct parser *parser, char **groups, GError **error)
{
	struct topo_dump_record *next = &parser->next;
	const char *key = groups[1], *value = groups[2];

	if (topo_same_name(key, "vendid"))
		return topo_parse_number(value, key, 0, 0xffffff, &next->vendor_id, error);
	if (topo_same_name(key, "devid"))
		return topo_parse_number(value, key, 0, UINT16_MAX, &next->device_id, error);
	if (topo_same_name(key, "width") || strcasestr(key, "speed"))
		return apply_mask(&parser->defaults, g_ascii_tolower(*key), value, error);
	if (topo_same_name(key, "sysimgguid"))
		return topo_parse_guid(value, &next->system_guid, error);
	next->port_guid = g_ascii_strtoull(groups[3], NULL, 16);
	return topo_parse_guid(value, &parser->guids[type_of(key)], error);
}

/* Returns LINE_PATTERNS when none matches. */
static enum pattern classify(const struct parser *parser, const char *line, GStrv *groups)
{
	for (enum pattern kind = 0; kind < LINE_PATTERNS; kind++) {
		*groups = match(parser, kind, line);
		if (*groups)
			return kind;
	}
	return LINE_PATTERNS;
}

bool topo_dump_fail_broken(const char *line, GError **error)
{
	return topo_fail(
		error,
		"cannot read '%s'; if it is cut short or wrapped, save the output of ibnetdiscover again",
		line);
}

/* With -s, ibnetdiscover reports each node as it comes to it, and later lists them all. */
bool topo_dump_skip_line(struct topo_dump *dump, const char *line)
{
	return (g_str_has_prefix(line, "DR path ") && strstr(line, " -> ")) ||
	       topo_skip_line(dump->builder, line);
}

static bool read_line(void *context, char *line, GError **error)
{
	struct parser *parser = context;
	g_auto(GStrv) groups = NULL;

	switch (classify(parser, line, &groups)) {
	case PORT:
		return read_port(parser, groups, error);
	case RECORD:
		return read_record(parser, groups, error);
	case SETTING:
		return read_setting(parser, groups, error);
	case HEADING:
		return true;
	case DIRECTIVE:
		return topo_fail(
			error,
			"ibsim's '%s' is not supported; run ibnetdiscover on the simulator and give its output",
			line);
	case BROKEN:
		return topo_dump_fail_broken(line, error);
	default:
		return topo_dump_skip_line(parser->dump, line);
	}
}

static bool parse(struct topo_dump *dump, const char *text, GError **error)
{
	struct parser parser = { .dump = dump, .defaults.speed = TOPO_UNKNOWN_SPEED };
	bool done;

	topo_patterns_new(parser.patterns, sources, PATTERN_COUNT);
	done = topo_read_lines(dump->builder, text, read_line, &parser, error);
	topo_patterns_free(parser.patterns, PATTERN_COUNT);
	if (!g_str_has_suffix(text, "\n"))
		dump->unended_line = dump->builder->place.line - 1;
	return done;
}

bool topo_read_dump(struct topo_builder *builder, const char *text, GError **error)
{
	return topo_dump_read(builder, parse, text, error);
}
