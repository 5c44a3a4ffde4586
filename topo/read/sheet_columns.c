/* Headings are read word by word, so "Source Port", "src_port" and "A-Port" are all one. */
#include <string.h>

#include "topo/names.h"
#include "topo/read/sheet.h"

enum {
	MAX_LINES_ABOVE = 200,
	MAX_COLUMNS = 256,
	MAX_HEADING_SIZE = 80,
	NO_END = 2,
};

enum meaning {
	/* Below these are the columns. */
	FIRST_END = TOPO_COLUMN_COUNT,
	SECOND_END,
	END, /* the second in "End port", but only a filler in "End A" */
	CABLE,
	FILLER,
	UNIT,
	UNKNOWN,
};

static const char *const vocabulary[UNIT] = {
	[TOPO_COLUMN_NODE] =
		" node device dev name host hostname server switch leaf spine system equipment endpoint desc description ",
	[TOPO_COLUMN_PORT] = " port portnum interface intf termination ",
	[TOPO_COLUMN_ADAPTER] = " hca adapter nic ",
	[TOPO_COLUMN_KIND] = " type kind role ",
	[TOPO_COLUMN_SPEED] = " speed rate bandwidth ",
	[TOPO_COLUMN_WIDTH] = " width lanes ",
	[TOPO_COLUMN_MTU] = " mtu ",
	[TOPO_COLUMN_LENGTH] = " length len distance ",
	[TOPO_COLUMN_UNIT] = " unit units ",
	[TOPO_COLUMN_PROTOCOL] = " protocol ",
	[FIRST_END] = " from source src a local start near origin 1 ",
	[SECOND_END] = " to destination dest dst b z remote peer target far neighbor neighbour 2 ",
	[END] = " end ",
	[CABLE] = " cable link ",
	[FILLER] = " side number num no nr id active ib g gb gbps gbit s bytes ",
};

struct heading {
	enum topo_column column; /* TOPO_COLUMN_COUNT if it is of no use to us */
	unsigned end;
	double length_unit_m;
};

static bool is_among(const char *word, const char *words)
{
	g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);

	return strcasestr(words, spaced) != NULL;
}

double topo_sheet_length_unit(const char *word)
{
	static const struct {
		const char *words;
		double metres;
	} units[] = { { " m meter meters metre metres ", 1 },
		      { " cm ", 0.01 },
		      { " mm ", 0.001 },
		      { " km ", 1000 },
		      { " ft foot feet ", 0.3048 },
		      { " in inch inches ", 0.0254 } };

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (is_among(word, units[i].words))
			return units[i].metres;
	return 0;
}

/* The size of the word at `text`. "SrcPort2" has three. */
static size_t word_size(const char *text)
{
	size_t size = strspn(text, G_CSET_A_2_Z);

	if (g_ascii_isdigit(*text))
		return strspn(text, TOPO_DIGITS);
	if (size > 1 && g_ascii_islower(text[size]) && text[size] != 's')
		return size - 1;
	return size + strspn(text + size, G_CSET_a_2_z);
}

static unsigned meaning_of(const char *word, struct heading *heading)
{
	for (unsigned i = 0; i < G_N_ELEMENTS(vocabulary); i++)
		if (is_among(word, vocabulary[i]))
			return i;
	/* "Length in ft" is in feet. */
	heading->length_unit_m = topo_sheet_length_unit(word);
	return heading->length_unit_m ? UNIT : UNKNOWN;
}

#define BIT(meaning) (1u << (meaning))

static enum topo_column column_of(unsigned meanings)
{
	static const enum topo_column by_rank[] = {
		TOPO_COLUMN_UNIT,  TOPO_COLUMN_LENGTH, TOPO_COLUMN_WIDTH,
		TOPO_COLUMN_SPEED, TOPO_COLUMN_MTU,    TOPO_COLUMN_PROTOCOL,
		TOPO_COLUMN_KIND,  TOPO_COLUMN_PORT,   TOPO_COLUMN_ADAPTER,
	};
	const unsigned of_an_end = BIT(FIRST_END) | BIT(SECOND_END) | BIT(END);
	const unsigned of_a_part = BIT(TOPO_COLUMN_PORT) | BIT(TOPO_COLUMN_ADAPTER) | BIT(CABLE);

	/* "Type" alone is the cable's, "Port type" the plug's, and "Unit" a place in a rack. */
	if (meanings & BIT(UNKNOWN) ||
	    (meanings & BIT(TOPO_COLUMN_KIND) &&
	     (meanings & of_a_part || !(meanings & of_an_end))) ||
	    (meanings & BIT(TOPO_COLUMN_UNIT) && !(meanings & BIT(TOPO_COLUMN_LENGTH))))
		return TOPO_COLUMN_COUNT;
	for (size_t i = 0; i < G_N_ELEMENTS(by_rank); i++)
		if (meanings & BIT(by_rank[i]))
			return by_rank[i];
	return meanings & (of_an_end | BIT(TOPO_COLUMN_NODE)) &&
			       !(meanings & (BIT(CABLE) | BIT(UNIT)))
		       ? TOPO_COLUMN_NODE
		       : TOPO_COLUMN_COUNT;
}

static struct heading read_heading(const char *text)
{
	struct heading heading = { .end = NO_END };
	unsigned meanings = 0;

	/* NetBox calls a port its side's name. A description of no end is a remark. */
	if (topo_same_name(text, "side_a_name") || topo_same_name(text, "side_b_name"))
		meanings = BIT(TOPO_COLUMN_PORT);
	if (topo_same_name(text, "description") || topo_same_name(text, "desc") ||
	    strlen(text) > MAX_HEADING_SIZE)
		meanings = BIT(UNKNOWN);
	while (*text && !(meanings & BIT(UNKNOWN))) {
		g_autofree char *word = g_strndup(text, word_size(text));

		if (*word)
			meanings |= BIT(meaning_of(word, &heading));
		text += MAX(strlen(word), 1);
	}
	heading.column = column_of(meanings);
	if (heading.column <= TOPO_COLUMN_KIND && meanings & BIT(FIRST_END))
		heading.end = 0;
	else if (heading.column <= TOPO_COLUMN_KIND && meanings & (BIT(SECOND_END) | BIT(END)))
		heading.end = 1;
	return heading;
}

static void place(struct topo_headings *headings, enum topo_column column, unsigned end,
		  unsigned number)
{
	if (!headings->columns[column][end])
		headings->columns[column][end] = number;
	else if (!headings->repeated)
		headings->repeated = number;
}

/* In "Name, Port, Name, Port", a column belongs to the end whose name comes before it. */
static unsigned end_by_position(const struct topo_headings *headings, enum topo_column column,
				unsigned number)
{
	const unsigned *nodes = headings->columns[TOPO_COLUMN_NODE];
	unsigned later = nodes[1] > nodes[0];
	unsigned end = number > nodes[later] ? later : !later;

	if (column > TOPO_COLUMN_KIND)
		return 0;
	return column == TOPO_COLUMN_NODE ? nodes[0] != 0 : end;
}

/* Headings that name their end go first, so a plain "Name" or "Port" beside them is left alone. */
static void place_all(struct topo_headings *headings, const struct heading *row)
{
	for (unsigned i = 0; i < headings->count; i++)
		if (row[i].end != NO_END)
			place(headings, row[i].column, row[i].end, i + 1);
	for (enum topo_column column = 0; column < TOPO_COLUMN_COUNT; column++) {
		bool is_complete = headings->columns[column][0] && headings->columns[column][1];

		for (unsigned i = 0; !is_complete && i < headings->count; i++)
			if (row[i].column == column && row[i].end == NO_END)
				place(headings, column, end_by_position(headings, column, i + 1),
				      i + 1);
	}
}

/* Prose has commas and spaces too, so it takes ports or plainly named ends to make headings. */
static bool is_convincing(const struct topo_headings *headings, const struct heading *row)
{
	const unsigned *nodes = headings->columns[TOPO_COLUMN_NODE];
	const unsigned *ports = headings->columns[TOPO_COLUMN_PORT];

	if (!nodes[0] || !nodes[1])
		return false;
	if (ports[0] && ports[1])
		return true;
	return headings->csv.delimiter != ' ' &&
	       (headings->kinds[0] || ports[0] || ports[1] ||
		(row[nodes[0] - 1].end != NO_END && row[nodes[1] - 1].end != NO_END));
}

/* A row of cables can read like headings: "host1, 1, switch2, 1". */
static bool looks_like_cable(const struct topo_headings *headings, char *const *cells)
{
	const unsigned *ports = headings->columns[TOPO_COLUMN_PORT];

	for (unsigned end = 0; end < 2; end++)
		if (!ports[end] &&
		    strpbrk(cells[headings->columns[TOPO_COLUMN_NODE][end] - 1], TOPO_DIGITS))
			return true;
	return false;
}

static void note_kinds(struct topo_headings *headings, char *const *cells)
{
	const unsigned *nodes = headings->columns[TOPO_COLUMN_NODE];
	enum topo_kind kinds[2];

	for (unsigned end = 0; end < 2; end++)
		kinds[end] = nodes[end] ? topo_sheet_kind_of(cells[nodes[end] - 1]) : 0;
	if (kinds[0] && kinds[1] && (kinds[0] == TOPO_KIND_SWITCH || kinds[1] == TOPO_KIND_SWITCH))
		memcpy(headings->kinds, kinds, sizeof(kinds));
}

static bool read_headings(struct topo_csv csv, struct topo_headings *headings)
{
	g_auto(GStrv) cells = NULL;
	g_autofree struct heading *row = NULL;
	unsigned length;

	*headings = (struct topo_headings){ .csv = csv, .length_unit_m = 1 };
	cells = topo_csv_row(&csv, NULL);
	if (!cells || !cells[1])
		return false;
	headings->count = MIN(g_strv_length(cells), MAX_COLUMNS);
	row = g_new(struct heading, headings->count);
	for (unsigned i = 0; i < headings->count; i++)
		row[i] = read_heading(cells[i]);
	place_all(headings, row);
	note_kinds(headings, cells);
	length = headings->columns[TOPO_COLUMN_LENGTH][0];
	if (length && row[length - 1].length_unit_m)
		headings->length_unit_m = row[length - 1].length_unit_m;
	return is_convincing(headings, row) && !looks_like_cable(headings, cells);
}

bool topo_sheet_find_headings(const char *text, struct topo_headings *headings)
{
	for (unsigned line = 1; *text && line <= MAX_LINES_ABOVE; line++) {
		/* "#" heads a column of row numbers, but "# ..." is a comment. */
		bool is_comment = text[0] == '#' && text[1] == ' ';

		for (const char *delimiter = "\t;,| "; !is_comment && *delimiter; delimiter++)
			if (read_headings((struct topo_csv){ text, line, *delimiter }, headings))
				return true;
		text = strchrnul(text, '\n');
		text += *text == '\n';
	}
	return false;
}
