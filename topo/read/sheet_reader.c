/* The rows of a cable list: one cable each, among titles, totals and spare ports. */
#include <string.h>

#include "topo/names.h"
#include "topo/read/lines.h"
#include "topo/read/pattern.h"
#include "topo/read/readers.h"
#include "topo/read/sheet_link.h"

enum pattern {
	NODE,
	ADAPTER_PORT,
	NO_NODE,
	FORMULA_ERROR,
	RANGE,
	PATTERN_COUNT,
};

static const char *const sources[PATTERN_COUNT] = {
	/* "leaf1", "leaf1:3", "h1/ib0:1" or "h1 mlx5_0". */
	[NODE] = "^(.+?)(?:([/:]| (?!ib\\d))\\h*+(" TOPO_DEVICE_PATTERN "))?(?::(\\d[\\d/]*))?$",
	/* "mlx5_0", "HCA-1/2" or "rail3". IB1/3 is mostly a switch's port. */
	[ADAPTER_PORT] =
		"^(?!ib1/)(" TOPO_DEVICE_PATTERN "|(?:rail|nic|hca)\\h*\\d+)(?:[/: ]+p?(\\d+))?$",
	/* What people put where a port has no cable. */
	[NO_NODE] = "^(?:|spare|unused|empty|free|none|reserved|tbd|not connected|n/?c|\\?+|-+)$",
	[FORMULA_ERROR] = "^(?:#(?:N/A|[A-Z/0]+[!?])|Err:\\d+)",
	[RANGE] = "\\[\\d+[-,][-,\\d]*\\]",
};

struct reader {
	struct topo_sheet sheet;
	GRegex *patterns[PATTERN_COUNT];
	struct topo_link_cells link_cells;
	GStrv titles; /* the cells of the headings */
	GStrv cells;  /* of the row that is being read */
	unsigned cell_count;
};

static const char *cell(const struct reader *reader, enum topo_column column, unsigned end)
{
	unsigned number = reader->sheet.headings.columns[column][end];
	const char *text = number && number <= reader->cell_count ? reader->cells[number - 1] : "";

	return topo_same_name(text, "-") || topo_same_name(text, "n/a") ? "" : text;
}

static GStrv match(const struct reader *reader, enum pattern pattern, const char *text)
{
	return topo_pattern_match(reader->patterns[pattern], text);
}

static bool fits(const struct reader *reader, enum pattern pattern, const char *text)
{
	return g_regex_match(reader->patterns[pattern], text, 0, NULL);
}

static bool state_kind(struct topo_sheet *sheet, uint32_t index, enum topo_kind kind,
		       GError **error)
{
	static const char *const names[] = { "", "switch", "host", "router" };
	struct topo_sheet_node *node = topo_sheet_node(sheet, index);

	if (kind && node->kind && kind != node->kind)
		return topo_fail(error, "%s is a %s here, but a %s on line %u; correct one of them",
				 topo_wiring_node(&sheet->wiring, index)->label, names[kind],
				 names[node->kind], node->kind_line);
	if (kind && !node->kind) {
		node->kind = kind;
		node->kind_line = sheet->wiring.builder->place.line;
	}
	return true;
}

/* Either of two cells may give an adapter or a port, but they must not differ. */
static bool merge(struct topo_sheet *sheet, const char **kept, const char *text, GError **error)
{
	if (**kept && *text && !topo_same_name(*kept, text))
		return topo_fail(error, "one end of the cable is in both '%s' and '%s'; keep one",
				 *kept, text);
	if (*text)
		*kept = g_string_chunk_insert_const(sheet->wiring.strings, text);
	return true;
}

/* Any text can be made a name, so what is plainly not meant as one is refused first. */
static bool check_node_cell(const struct reader *reader, const char *text, GError **error)
{
	if (fits(reader, FORMULA_ERROR, text))
		return topo_fail(error, "'%s' is a formula's error, not a name; mend the cell",
				 text);
	if (fits(reader, RANGE, text))
		return topo_fail(error, "'%s' is a range; give each cable a row, or write YAML",
				 text);
	return true;
}

static bool read_end(struct reader *reader, unsigned end, uint32_t *index, GError **error)
{
	struct topo_sheet *sheet = &reader->sheet;
	const char *port_cell = cell(reader, TOPO_COLUMN_PORT, end);
	g_auto(GStrv) node = match(reader, NODE, cell(reader, TOPO_COLUMN_NODE, end));
	g_auto(GStrv) port = match(reader, ADAPTER_PORT, port_cell);
	struct topo_sheet_end cells = { "", "" };

	if (!check_node_cell(reader, cell(reader, TOPO_COLUMN_NODE, end), error))
		return false;
	if (!node)
		return topo_fail(error, "cannot read the name '%s'; retype it",
				 cell(reader, TOPO_COLUMN_NODE, end));
	*index = topo_wiring_meet(&sheet->wiring, sheet->known, g_strchomp(node[1]), error);
	if (*index == TOPO_NONE || !merge(sheet, &cells.adapter, node[3], error) ||
	    !merge(sheet, &cells.adapter, cell(reader, TOPO_COLUMN_ADAPTER, end), error) ||
	    !merge(sheet, &cells.adapter, port ? port[1] : "", error) ||
	    !merge(sheet, &cells.port, node[4], error) ||
	    !merge(sheet, &cells.port, port ? port[2] : port_cell, error))
		return false;
	g_array_append_val(sheet->ends, cells);
	g_array_set_size(sheet->nodes, sheet->wiring.nodes->len);
	sheet->names_adapters |= *node[2] == '/';
	if (topo_sheet_node(sheet, *index)->heading_kind != TOPO_KIND_SWITCH)
		topo_sheet_node(sheet, *index)->heading_kind = sheet->headings.kinds[end];
	return state_kind(sheet, *index, topo_sheet_kind_of(cell(reader, TOPO_COLUMN_KIND, end)),
			  error) &&
	       (!*cells.adapter || state_kind(sheet, *index, TOPO_KIND_HOST, error));
}

static bool read_cable(struct reader *reader, GError **error)
{
	struct topo_wiring *wiring = &reader->sheet.wiring;
	struct topo_wire wire = { .place = wiring->builder->place, .link = TOPO_DEFAULT_LINK };
	struct topo_link_cells *cells = &reader->link_cells;

	cells->speed = cell(reader, TOPO_COLUMN_SPEED, 0);
	cells->width = cell(reader, TOPO_COLUMN_WIDTH, 0);
	cells->mtu = cell(reader, TOPO_COLUMN_MTU, 0);
	cells->length = cell(reader, TOPO_COLUMN_LENGTH, 0);
	cells->unit = cell(reader, TOPO_COLUMN_UNIT, 0);
	return read_end(reader, 0, &wire.ends[0].node, error) &&
	       read_end(reader, 1, &wire.ends[1].node, error) &&
	       topo_link_cells_read(cells, &wire.link, error) &&
	       topo_wiring_add(wiring, wire, error);
}

/*
 * Typed rows may leave out cells at the end, but not where spaces
 * part them, nor those of an end.
 */
static bool check_cell_count(const struct reader *reader, unsigned last_filled, GError **error)
{
	const struct topo_headings *headings = &reader->sheet.headings;
	unsigned needed = headings->csv.delimiter == ' ' ? headings->count : 0;

	for (enum topo_column column = TOPO_COLUMN_NODE; column <= TOPO_COLUMN_PORT; column++)
		needed = MAX(needed,
			     MAX(headings->columns[column][0], headings->columns[column][1]));
	if (reader->cell_count >= needed && last_filled <= headings->count)
		return true;
	return topo_fail(error, "the row has %u cells, but line %u has %u headings; %s",
			 reader->cell_count, headings->csv.line, headings->count,
			 last_filled > headings->count
				 ? "put quotes around a cell that has a delimiter in it"
				 : "complete it, or save a file that was cut short again");
}

static bool is_infiniband(const char *protocol)
{
	return !*protocol || topo_same_name(protocol, "ib") || strcasestr(protocol, "infiniband");
}

/* A spreadsheet saves a merged cell in the first of its rows alone. */
static bool lacks_only_a_name(const struct reader *reader, unsigned end)
{
	return !*cell(reader, TOPO_COLUMN_NODE, end) &&
	       (*cell(reader, TOPO_COLUMN_PORT, end) || *cell(reader, TOPO_COLUMN_ADAPTER, end));
}

/* `line` is the row as the file has it. */
static bool read_row(struct reader *reader, const char *line, GError **error)
{
	struct topo_builder *builder = reader->sheet.wiring.builder;
	bool has_first = !fits(reader, NO_NODE, cell(reader, TOPO_COLUMN_NODE, 0));
	bool has_second = !fits(reader, NO_NODE, cell(reader, TOPO_COLUMN_NODE, 1));
	unsigned filled = 0, last_filled = 0;

	for (unsigned i = 0; i < reader->cell_count; i++) {
		filled += *reader->cells[i] != '\0';
		last_filled = *reader->cells[i] ? i + 1 : last_filled;
	}
	if (!filled || g_strv_equal((const char **)reader->cells, (const char **)reader->titles))
		return true;
	if (filled == 1 || (!has_first && !has_second))
		return topo_skip_line(builder, line);
	if (!check_cell_count(reader, last_filled, error))
		return false;
	if (lacks_only_a_name(reader, 0) || lacks_only_a_name(reader, 1))
		topo_warn(
			builder, builder->place,
			"skipped '%s', which has a port but no name for it; if cells are merged, fill the name into each row",
			line);
	else if (!has_first || !has_second)
		topo_warn(builder, builder->place, "skipped '%s', which names only one end", line);
	else if (!is_infiniband(cell(reader, TOPO_COLUMN_PROTOCOL, 0)))
		topo_warn(builder, builder->place, "skipped '%s', which is not InfiniBand", line);
	else
		return read_cable(reader, error);
	return true;
}

/* A row that starts with '#' is struck out, unless that starts a cable's number or an error. */
static bool is_comment(const struct reader *reader, const char *line)
{
	const unsigned *nodes = reader->sheet.headings.columns[TOPO_COLUMN_NODE];

	return *line == '#' && !fits(reader, FORMULA_ERROR, line) &&
	       (!g_ascii_isdigit(line[1]) || MIN(nodes[0], nodes[1]) == 1);
}

static bool read_rows(struct reader *reader, struct topo_csv *csv, GError **error)
{
	while (*csv->at) {
		const char *end = strchrnul(csv->at, '\n');
		g_autofree char *line = g_strndup(csv->at, MIN(end - csv->at, TOPO_MAX_LINE_SIZE));
		g_auto(GStrv) cells = NULL;

		reader->sheet.wiring.builder->place.line = csv->line;
		if (!*line || is_comment(reader, line)) {
			*csv = (struct topo_csv){ end + !!*end, csv->line + 1, csv->delimiter };
			continue;
		}
		reader->cells = cells = topo_csv_row(csv, error);
		reader->cell_count = cells ? g_strv_length(cells) : 0;
		if (!cells || !read_row(reader, line, error))
			return false;
	}
	return true;
}

static bool skip_title(void *builder, char *line, GError **error)
{
	return !line[strspn(line, "\t;,| \"")] || !g_ascii_strncasecmp(line, "sep=", 4) ||
	       topo_skip_line(builder, line);
}

static bool read_sheet(struct reader *reader, const char *text, GError **error)
{
	struct topo_sheet *sheet = &reader->sheet;
	struct topo_builder *builder = sheet->wiring.builder;
	struct topo_csv csv = sheet->headings.csv;
	g_autofree char *above = g_strndup(text, (size_t)(csv.at - text));

	reader->titles = topo_csv_row(&csv, NULL);
	if (!topo_read_lines(builder, above, skip_title, builder, error))
		return false;
	if (sheet->headings.repeated)
		return topo_fail(
			error,
			"column %u, '%s', says the same as another; rename the one that is not meant",
			sheet->headings.repeated, reader->titles[sheet->headings.repeated - 1]);
	if (!read_rows(reader, &csv, error))
		return false;
	builder->place.line = sheet->headings.csv.line;
	if (sheet->wiring.wires->len == 0)
		return topo_fail(
			error, "no row below these headings names both ends of a cable; add some");
	return topo_sheet_settle_kinds(sheet, error) && topo_sheet_number_ports(sheet, error) &&
	       topo_wiring_build(&sheet->wiring, error);
}

bool topo_is_sheet(const char *text)
{
	struct topo_headings headings;

	return topo_sheet_find_headings(text, &headings);
}

bool topo_read_sheet(struct topo_builder *builder, const char *text, GError **error)
{
	g_autoptr(GHashTable) known = topo_name_table_new();
	g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(struct topo_sheet_node));
	g_autoptr(GArray) ends = g_array_new(false, false, sizeof(struct topo_sheet_end));
	struct reader reader = { .sheet = { topo_wiring_start(builder), .known = known,
					    .nodes = nodes, .ends = ends } };
	bool done;

	topo_patterns_new(reader.patterns, sources, PATTERN_COUNT);
	topo_sheet_find_headings(text, &reader.sheet.headings);
	topo_link_cells_start(&reader.link_cells, &reader.sheet.headings);
	done = read_sheet(&reader, text, error);
	topo_patterns_free(reader.patterns, PATTERN_COUNT);
	topo_link_cells_clear(&reader.link_cells);
	g_strfreev(reader.titles);
	topo_wiring_clear(&reader.sheet.wiring);
	return done;
}
