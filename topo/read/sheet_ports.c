/* From ports as they are labelled to the numbers that InfiniBand gives them. */
#include <string.h>

#include "topo/names.h"
#include "topo/number.h"
#include "topo/read/pattern.h"
#include "topo/read/sheet.h"

enum {
	PORTS_OF_A_CAGE = 2
};

enum pattern {
	PLAIN,
	IN_MODULE,
	IN_CAGE,
	IN_CAGE_FROM_0,
	PATTERN_COUNT,
};

static const char *const sources[PATTERN_COUNT] = {
	[PLAIN] = "^(?:(?:sw)?p|port|#)?\\h*(\\d+)(?:[.,]0+)?$",
	[IN_MODULE] = "^(?:ib)?\\h*0?1/(\\d+)$",
	[IN_CAGE] = "^(?|(?:ib)?\\h*(?:0?1/)?(\\d{1,3})/([12])|sw(\\d{1,3})p([12]))$",
	[IN_CAGE_FROM_0] = "^swp(\\d{1,3})s([01])$",
};

/* One end of a cable on a host. */
struct plug {
	struct topo_wire_end *end;
	const char *adapter;
	unsigned line;
};

static bool read_port(GRegex *const *patterns, const char *text, unsigned *port, GError **error)
{
	for (enum pattern kind = 0; *text && kind < PATTERN_COUNT; kind++) {
		g_auto(GStrv) groups = topo_pattern_match(patterns[kind], text);
		unsigned cage;

		if (groups && kind < IN_CAGE)
			return topo_parse_number(groups[1], "the port", 1, TOPO_MAX_PORTS, port,
						 error);
		if (!groups)
			continue;
		if (!topo_parse_number(groups[1], "the cage", 1, TOPO_MAX_PORTS / PORTS_OF_A_CAGE,
				       &cage, error))
			return false;
		*port = (cage - 1) * PORTS_OF_A_CAGE + (unsigned)(*groups[2] - '0') +
			(kind == IN_CAGE_FROM_0);
		return true;
	}
	return !*text ||
	       topo_fail(
		       error,
		       "cannot read the port '%s'; write a number, or a split port such as 3/2 in a cell that is formatted as text",
		       text);
}

/* Where no adapter is named, a host's port 3 is its third adapter. */
static bool read_plug(struct topo_sheet *sheet, GRegex *const *patterns,
		      const struct topo_sheet_end *cells, struct plug *plug, GError **error)
{
	bool is_on_ib1 = !g_ascii_strncasecmp(cells->port, "ib1/", strlen("ib1/"));
	const char *adapter = is_on_ib1 ? "ib1" : cells->adapter;
	unsigned number = 0;
	char text[16] = "";

	if (!read_port(patterns, cells->port, &number, error))
		return false;
	plug->end->port = *adapter ? number : 1;
	if (number)
		g_snprintf(text, sizeof(text), "%u", number);
	plug->adapter =
		*adapter ? adapter : g_string_chunk_insert_const(sheet->wiring.strings, text);
	return true;
}

/* By host, and then by adapter, with those that are not named last. */
static int compare_plugs(const void *a, const void *b)
{
	const struct plug *x = a, *y = b;

	if (x->end->node != y->end->node)
		return x->end->node < y->end->node ? -1 : 1;
	if (!*x->adapter || !*y->adapter)
		return !*x->adapter - !*y->adapter;
	return topo_same_name(x->adapter, y->adapter) ? 0
						      : topo_compare_names(x->adapter, y->adapter);
}

/* As in a dump, adapters are numbered in natural order. Only one that is called ibN keeps its N. */
static bool number_adapters(const struct topo_sheet *sheet, GArray *plugs, GError **error)
{
	const struct plug *previous = NULL;

	g_array_sort(plugs, compare_plugs);
	for (unsigned i = 0; i < plugs->len; i++) {
		const struct plug *plug = &g_array_index(plugs, struct plug, i);
		guint64 wanted = 0;

		if (previous && previous->end->node == plug->end->node)
			plug->end->adapter = previous->end->adapter +
					     (!*plug->adapter || compare_plugs(previous, plug));
		if (!g_ascii_strncasecmp(plug->adapter, "ib", 2))
			g_ascii_string_to_unsigned(plug->adapter + 2, 10, 0, TOPO_MAX_ADAPTERS - 1,
						   &wanted, NULL);
		plug->end->adapter = MAX(plug->end->adapter, (unsigned)wanted);
		sheet->wiring.builder->place.line = plug->line;
		if (plug->end->adapter == TOPO_MAX_ADAPTERS)
			return topo_fail(
				error,
				"%s has more than %d adapters; if it is a switch, say so in a column from_type or to_type",
				topo_wiring_node(&sheet->wiring, plug->end->node)->label,
				TOPO_MAX_ADAPTERS);
		previous = plug;
	}
	return true;
}

static bool read_ends(struct topo_sheet *sheet, GRegex *const *patterns, GError **error)
{
	g_autoptr(GArray) plugs = g_array_new(false, false, sizeof(struct plug));

	for (unsigned i = 0; i < sheet->ends->len; i++) {
		const struct topo_sheet_end *cells =
			&g_array_index(sheet->ends, struct topo_sheet_end, i);
		struct topo_wire *wire = topo_wire(&sheet->wiring, i / 2);
		struct plug plug = { .end = &wire->ends[i % 2], .line = wire->place.line };
		bool is_host = topo_wiring_node(&sheet->wiring, plug.end->node)->is_host;

		sheet->wiring.builder->place = wire->place;
		if (is_host ? !read_plug(sheet, patterns, cells, &plug, error)
			    : !read_port(patterns, cells->port, &plug.end->port, error))
			return false;
		if (is_host)
			g_array_append_val(plugs, plug);
	}
	return number_adapters(sheet, plugs, error);
}

bool topo_sheet_number_ports(struct topo_sheet *sheet, GError **error)
{
	GRegex *patterns[PATTERN_COUNT];
	bool done;

	topo_patterns_new(patterns, sources, PATTERN_COUNT);
	done = read_ends(sheet, patterns, error);
	topo_patterns_free(patterns, PATTERN_COUNT);
	return done;
}
