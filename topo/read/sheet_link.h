/* The cells of a cable list's row that say what its link is like. Private to topo/. */
#pragma once

#include "topo/read/sheet.h"

struct topo_link_cells {
	const struct topo_headings *headings;
	GRegex **patterns;
	const char *speed, *width, *mtu, *length, *unit; /* of one row; "" where it has none */
};

void topo_link_cells_start(struct topo_link_cells *cells, const struct topo_headings *headings);
void topo_link_cells_clear(struct topo_link_cells *cells);

/* Changes in `link` only what the cells give. */
bool topo_link_cells_read(const struct topo_link_cells *cells, struct topo_link *link,
			  GError **error);
