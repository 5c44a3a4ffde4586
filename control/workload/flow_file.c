#include "control/workload/flow_file.h"

#include "control/api/quantity.h"
#include "control/workload/rank_set.h"
#include "dataplane/wire/headers.h"
#include "topo/error.h"
#include "topo/names.h"
#include "topo/number.h"

#define BLANKS " \t"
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
	REQUIRED_COLUMNS = START,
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
	GHashTable *ranks; /* by the names met so far */
	enum column order[COLUMNS];
	unsigned column_count;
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

/* Cuts up a line in place. Only between commas or semicolons can a field be empty. */
static GPtrArray *split(char *line)
{
	GPtrArray *fields = g_ptr_array_new();

	line[strcspn(line, "#")] = '\0';

	bool is_csv = strpbrk(line, ",;");

	while (line) {
		char *field = unquote(strsep(&line, is_csv ? ",;" : BLANKS));

		if (is_csv || (*field && !g_str_equal(field, "->")))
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
	for (unsigned i = 0; i < fields->len; i++)
		if (g_ascii_isdigit(*(char *)fields->pdata[i]))
			return false;
	return find_heading(fields->pdata[0]);
}

static bool read_headings(struct reader *reader, const GPtrArray *fields, GError **error)
{
	unsigned seen = 0, required = (1u << REQUIRED_COLUMNS) - 1;

	for (unsigned i = 0; i < fields->len; i++) {
		const struct heading *heading = find_heading(fields->pdata[i]);

		if (!heading || seen & 1u << heading->column)
			return topo_fail(error,
					 "the column '%s' is unknown or repeated; the columns are "
					 "source, destination, size, start and sl",
					 (char *)fields->pdata[i]);
		seen |= 1u << heading->column;
		reader->order[i] = heading->column;
		if (heading->column == START)
			reader->start_unit = heading->unit;
	}
	reader->column_count = fields->len;
	return (seen & required) == required ||
	       topo_fail(error, "the headings must name source, destination and size");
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

static bool read_size(const char *text, uint64_t *bytes, GError **error)
{
	bool is_binary = g_str_has_suffix(text, "iB");
	g_autofree char *bare = g_strndup(text, strlen(text) - (is_binary ? strlen("iB") : 0));

	return (quantity_parse_size(bare, bytes) && *bytes && *bytes <= WORKLOAD_SIZE_MAX) ||
	       topo_fail(error,
			 "cannot use the size '%s'; write 1 byte to 1024G, as in 4096, 64K or 2M",
			 text);
}

/* Elsewhere a bare number is seconds, which in a file of flows would seldom be meant. */
static bool read_start(const struct reader *reader, const char *text, ps_t *start_ps,
		       GError **error)
{
	double number = 0, seconds;
	bool is_bare = quantity_parse_real(text, &number);
	g_autofree char *whole = g_strconcat(text, is_bare ? reader->start_unit : "", NULL);

	if ((is_bare && number > 0 && !*reader->start_unit) ||
	    !quantity_parse_duration(whole, &seconds) || seconds > START_MAX_S)
		return topo_fail(error,
				 "cannot use the start '%s'; write up to 24h, with a unit, as in "
				 "10us or 1.5ms",
				 text);
	*start_ps = (ps_t)(seconds * PS_PER_S + 0.5);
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

	if (fields->len > reader->column_count)
		return topo_fail(error, "'%s' is one field too many; write " FORMAT,
				 (char *)fields->pdata[reader->column_count]);
	for (unsigned i = 0; i < fields->len; i++)
		field[reader->order[i]] = fields->pdata[i];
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
