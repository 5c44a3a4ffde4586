/* The cables to buy and lay, as rows of a spreadsheet. */
#pragma once

#include "topo/model.h"

/*
 * Returns an array of struct topo_cable, from the hosts upwards and each with its lower end first.
 * One without a length takes it from `lengths_mm`, which may be empty: the first is for cables to
 * hosts, the next for those from leaves, and so on; the last serves all that are higher.
 */
GArray *topo_list_cables(const struct topo *topo, const GArray *lengths_mm);

/* "DAC", "AOC" or "optics"; NULL without a length. */
const char *topo_cable_type(const struct topo_link *link);

/* Whether the link is inside a switch, as that of an aggregation node is. It gets no length. */
bool topo_cable_is_internal(const struct topo *topo, const struct topo_cable *cable);

char *topo_write_cable_list(const struct topo *topo, const GArray *cables);

/* Quotes `text` as RFC 4180 does, and puts an apostrophe before what would start a formula. */
void topo_append_csv_cell(GString *out, const char *text);
