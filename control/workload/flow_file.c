#include "control/workload/flow_file.h"

#include "control/api/quantity.h"
#include "control/workload/rank_set.h"
#include "dataplane/wire/headers.h"
#include "topo/error.h"
#include "topo/names.h"
#include "topo/number.h"

#define BLANKS " \t"
#define NOWHERE UINT_MAX
#define FORMAT "SOURCE DESTINATION SIZE [START [SL]]"

enum column {
	SOURCE,
	DESTINATION,
	SIZE,
	START,
	SL,
	COLUMNS,
};

enum {
	SHORT_HEADING = 3, /* such as "id", which is near to anything */
	START_MAX_S = 24 * 60 * 60,
	RANK_DIGITS_MAX = 9, /* more may be a GUID */
};

/* What a line of headings may call the columns. */
static const struct heading {
	const char *name;
	enum column column;
	const char *unit; /* of a bare number */
} headings[] = {
	{ "source", SOURCE, "" },
	{ "src", SOURCE, "" },
	{ "from", SOURCE, "" },
	{ "destination", DESTINATION, "" },
	{ "dst", DESTINATION, "" },
	{ "dest", DESTINATION, "" },
	{ "to", DESTINATION, "" },
	{ "size", SIZE, "" },
	{ "bytes", SIZE, "" },
	{ "start", START, "" },
	{ "start_s", START, "s" },
	{ "start_ms", START, "ms" },
	{ "start_us", START, "us" },
	{ "start_ns", START, "ns" },
	{ "sl", SL, "" },
};

struct reader {
	const struct workload *workload;
	GHashTable *ranks;	  /* by the names met so far */
	unsigned places[COLUMNS]; /* among the fields of a line */
	unsigned field_count;
	const char *start_unit;
	bool has_begun;
};

static char *unquote(char *field)
{
	size_t size = strlen(g_strstrip(field));

	if (size < 2 || field[0] != '"' || field[size - 1] != '"')
		return field;
	field[size - 1] = '\0';
	return g_strstrip(field + 1);
}

/* Takes the next field off `rest`. Within double quotes, separators do not count. */
static char *take_field(char **rest, const char *separators)
{
	char *field = *rest, *start = field + strspn(field, " ");
	char *closing = *start == '"' ? strchr(start + 1, '"') : NULL;

	*rest = closing ? closing : field;
	strsep(rest, separators);
	return unquote(field);
}

/* Cuts up a line in place. Only between commas or semicolons can a field be empty. */
static GPtrArray *split(char *line)
{
	GPtrArray *fields = g_ptr_array_new();

	line[strcspn(line, "#")] = '\0';

	const char *separator = strchr(line, ';') ? ";" : strchr(line, ',') ? "," : NULL;

	while (line) {
		char *field = take_field(&line, separator ? separator : BLANKS);

		if (separator || (*field && !g_str_equal(field, "->")))
			g_ptr_array_add(fields, field);
	}
	while (fields->len && !*(char *)fields->pdata[fields->len - 1])
		g_ptr_array_remove_index(fields, fields->len - 1);
	return fields;
}

static const struct heading *find_heading(const char *name)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(headings); i++)
		if (g_ascii_strcasecmp(name, headings[i].name) == 0)
			return &headings[i];
	return NULL;
}

/* A flow has a size, so it cannot be taken for headings even if its hosts are "src" and "dst". */
static bool is_headings(const GPtrArray *fields)
{
	bool has_heading = false;

	for (unsigned i = 0; i < fields->len; i++) {
		if (g_ascii_isdigit(*(char *)fields->pdata[i]))
			return false;
		has_heading |= find_heading(fields->pdata[i]) != NULL;
	}
	return has_heading;
}

/* Other columns are passed over, but not one that looks like a slip for one of ours. */
static bool check_other_heading(const char *name, GError **error)
{
	const char *names[G_N_ELEMENTS(headings) + 1] = { 0 };

	for (unsigned i = 0; i < G_N_ELEMENTS(headings); i++)
		names[i] = headings[i].name;

	const char *nearest = g_str_has_prefix(name, "start") ? "start"
			      : strlen(name) > SHORT_HEADING  ? topo_nearest_name(name, names)
							      : NULL;

	return !nearest ||
	       topo_fail(error, "unknown column '%s'; did you mean '%s'?", name, nearest);
}

static bool read_headings(struct reader *reader, const GPtrArray *fields, GError **error)
{
	for (enum column column = 0; column < COLUMNS; column++)
		reader->places[column] = NOWHERE;
	reader->field_count = fields->len;
	for (unsigned i = 0; i < fields->len; i++) {
		const struct heading *heading = find_heading(fields->pdata[i]);

		if (!heading && !check_other_heading(fields->pdata[i], error))
			return false;
		if (!heading)
			continue;
		if (reader->places[heading->column] != NOWHERE)
			return topo_fail(error, "the column '%s' is there twice; keep one",
					 heading->name);
		reader->places[heading->column] = i;
		if (heading->column == START)
			reader->start_unit = heading->unit;
	}
	for (enum column column = 0; column <= SIZE; column++)
		if (reader->places[column] == NOWHERE)
			return topo_fail(error,
					 "the headings must name source, destination and size");
	return true;
}

static bool read_rank(const struct reader *reader, const char *name, uint32_t *rank, GError **error)
{
	const struct workload *workload = reader->workload;
	size_t digits = strspn(name, TOPO_DIGITS);
	void *known;

	if (!name[digits] && digits <= RANK_DIGITS_MAX)
		return topo_parse_number(name, "rank", 0, workload->rank_count - 1, rank, error);
	if (g_hash_table_lookup_extended(reader->ranks, name, NULL, &known)) {
		*rank = GPOINTER_TO_UINT(known);
		return true;
	}
	if (!rank_set_find(workload->topo, workload->ranks, workload->rank_count, name, rank,
			   error))
		return false;
	g_hash_table_insert(reader->ranks, (char *)name, GUINT_TO_POINTER(*rank));
	return true;
}

/* Beyond what a flag takes: 2MiB, and a spreadsheet's 4096.0 or 2e6. */
static bool parse_size(const char *text, uint64_t *bytes)
{
	bool is_binary = g_str_has_suffix(text, "iB");
	g_autofree char *bare = g_strndup(text, strlen(text) - (is_binary ? strlen("iB") : 0));
	double real;

	if (quantity_parse_size(bare, bytes))
		return true;
	/* Some write a thousand as 1.000. */
	if (g_str_has_suffix(text, ".000") || !quantity_parse_real(text, &real) ||
	    real > (double)WORKLOAD_SIZE_MAX)
		return false;
	*bytes = (uint64_t)real;
	return (double)*bytes == real;
}

static bool read_size(const char *text, uint64_t *bytes, GError **error)
{
	return (parse_size(text, bytes) && *bytes && *bytes <= WORKLOAD_SIZE_MAX) ||
	       topo_fail(error,
			 "cannot use the size '%s'; write 1 byte to 1024G, as in 4096, 64K or 2M",
			 text);
}

/*
 * Elsewhere a bare number is seconds, which in a file of flows would seldom be meant. So only 0 may
 * stand bare, and not the 000 that is left of a size written as 1,000.
 */
static bool read_start(const struct reader *reader, const char *text, ps_t *start_ps,
		       GError **error)
{
	double number = 0, seconds;
	bool is_bare = quantity_parse_real(text, &number);
	g_autofree char *whole = g_strconcat(text, is_bare ? reader->start_unit : "", NULL);

	if ((is_bare && (number > 0 || g_str_equal(text, "000")) && !*reader->start_unit) ||
	    !quantity_parse_duration(whole, &seconds) || seconds > START_MAX_S)
		return topo_fail(error,
				 "cannot use the start '%s'; write up to 24h, with a unit, as in "
				 "10us or 1.5ms",
				 text);
	*start_ps = quantity_seconds_to_ps(seconds);
	return true;
}

static bool is_given(const char *field)
{
	return field && *field && !g_str_equal(field, "-");
}

static bool read_flow(const struct reader *reader, const GPtrArray *fields,
		      struct workload_flow *flow, GError **error)
{
	const char *field[COLUMNS] = { 0 };
	unsigned sl = (unsigned)reader->workload->options.sl;

	if (fields->len > reader->field_count)
		return topo_fail(error, "'%s' is one field too many; write " FORMAT,
				 (char *)fields->pdata[reader->field_count]);
	for (enum column column = 0; column < COLUMNS; column++)
		if (reader->places[column] < fields->len)
			field[column] = fields->pdata[reader->places[column]];
	if (!is_given(field[SOURCE]) || !is_given(field[DESTINATION]) || !is_given(field[SIZE]))
		return topo_fail(error, "the flow lacks a field; write " FORMAT);
	if (!read_rank(reader, field[SOURCE], &flow->from, error) ||
	    !read_rank(reader, field[DESTINATION], &flow->to, error) ||
	    !read_size(field[SIZE], &flow->bytes, error) ||
	    (is_given(field[START]) && !read_start(reader, field[START], &flow->start_ps, error)) ||
	    (is_given(field[SL]) &&
	     !topo_parse_number(field[SL], "SL", 0, IB_SL_COUNT - 1, &sl, error)))
		return false;
	flow->sl = (uint8_t)sl;
	return flow->from != flow->to ||
	       topo_fail(error, "%s would send to itself; name two adapters", field[SOURCE]);
}

static bool read_line(struct reader *reader, char *line, GArray *flows, GError **error)
{
	/* Spreadsheets may announce their separator. */
	if (g_str_has_prefix(line, "sep="))
		return true;

	g_autoptr(GPtrArray) fields = split(line);
	bool is_first = !reader->has_begun;
	struct workload_flow flow = { 0 };

	if (!fields->len)
		return true;
	reader->has_begun = true;
	if (is_first && is_headings(fields))
		return read_headings(reader, fields, error);
	if (flows->len == FLOW_FILE_FLOWS_MAX)
		return topo_fail(error, "there are more than %d flows; split the file",
				 FLOW_FILE_FLOWS_MAX);
	if (!read_flow(reader, fields, &flow, error))
		return false;
	g_array_append_val(flows, flow);
	return true;
}

bool flow_file_read(const struct workload *workload, GArray *flows, GError **error)
{
	const char *name = workload->options.flows_name;
	g_autofree char *text = g_strdup(workload->options.flows_text);
	g_autoptr(GHashTable) ranks = topo_name_table_new();
	struct reader reader = {
		workload, ranks, { SOURCE, DESTINATION, SIZE, START, SL }, COLUMNS, .start_unit = ""
	};
	char *rest = text;

	for (unsigned line = 1; rest; line++)
		if (!read_line(&reader, strsep(&rest, "\n"), flows, error))
			return topo_fail_at(error, name, line);
	if (flows->len)
		return true;
	topo_fail(error, "there are no flows in it; write one to a line, as in 'h1 h2 4M'");
	return topo_fail_at(error, name, 0);
}
