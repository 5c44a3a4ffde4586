/* Rows of cells, as a spreadsheet saves them. Private to topo/. */
#pragma once

#include "topo/error.h"

struct topo_csv {
	const char *at;
	unsigned line;	/* that `at` is on */
	char delimiter; /* a space stands for any run of them */
};

/*
 * Takes the next row. Its cells have no quotes or white space around them, nor the apostrophe that
 * keeps a spreadsheet from running one as a formula. Returns NULL on failure.
 */
GStrv topo_csv_row(struct topo_csv *csv, GError **error);
