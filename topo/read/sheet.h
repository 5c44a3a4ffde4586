/*
 * A cable list from a spreadsheet. sheet_columns.c finds its headings, sheet_reader.c reads its
 * rows, sheet_kinds.c tells switches from hosts, and sheet_ports.c numbers ports. Private to topo/.
 */
#pragma once

#include "topo/read/csv.h"
#include "topo/read/wiring.h"

enum topo_column {
	/* One for each end of a cable. */
	TOPO_COLUMN_NODE,
	TOPO_COLUMN_PORT,
	TOPO_COLUMN_ADAPTER,
	TOPO_COLUMN_KIND,
	/* One for the cable. */
	TOPO_COLUMN_SPEED,
	TOPO_COLUMN_WIDTH,
	TOPO_COLUMN_MTU,
	TOPO_COLUMN_LENGTH,
	TOPO_COLUMN_UNIT,
	TOPO_COLUMN_PROTOCOL,
	TOPO_COLUMN_COUNT,
};

enum topo_kind {
	TOPO_KIND_UNKNOWN,
	TOPO_KIND_SWITCH,
	TOPO_KIND_HOST,
	TOPO_KIND_ROUTER,
	TOPO_KIND_AGGREGATION,
};

struct topo_headings {
	struct topo_csv csv;			/* at their row */
	unsigned count;				/* of cells */
	unsigned columns[TOPO_COLUMN_COUNT][2]; /* by end, from 1; 0 if there is none */
	enum topo_kind kinds[2];		/* if the ends are headed "Host" and "Switch" */
	double length_unit_m;
	unsigned repeated; /* a column that says the same as an earlier one, or 0 */
};

/* What the rows say of one node. */
struct topo_sheet_node {
	enum topo_kind kind;
	unsigned kind_line; /* that states it; 0 if it is inferred */
	enum topo_kind heading_kind;
};

/* The cells of one end of a cable, which mean nothing until the kind of its node is known. */
struct topo_sheet_end {
	const char *adapter, *port;
};

struct topo_sheet {
	struct topo_wiring wiring;
	struct topo_headings headings;
	GHashTable *known;
	GArray *nodes;	     /* of struct topo_sheet_node, as in the wiring */
	GArray *ends;	     /* of struct topo_sheet_end, two for each wire */
	bool names_adapters; /* as `topo cables` does: h1/ib0 */
};

static inline struct topo_sheet_node *topo_sheet_node(const struct topo_sheet *sheet,
						      uint32_t index)
{
	return &g_array_index(sheet->nodes, struct topo_sheet_node, index);
}

/* Looks among the first lines for a row that names both ends of a cable. */
bool topo_sheet_find_headings(const char *text, struct topo_headings *headings);

/* In metres; 0 if `word` is no unit of length. */
double topo_sheet_length_unit(const char *word);

/* The kind that words such as "Leaf" or "gpu-07" suggest. */
enum topo_kind topo_sheet_kind_of(const char *text);
bool topo_sheet_settle_kinds(struct topo_sheet *sheet, GError **error);

bool topo_sheet_number_ports(struct topo_sheet *sheet, GError **error);
