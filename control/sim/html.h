/* What pages are made of: the frame, its style sheet, figures and tables. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "control/sim/plot.h"

enum html_cell {
	HTML_TEXT,
	HTML_NAME, /* of a port or the like */
	HTML_NUMBER,
	HTML_VALUE, /* a number, a word, or a dash for nothing */
	HTML_PERCENT,
	HTML_BAR,    /* a share, and a bar that long */
	HTML_STRIP,  /* an array of shares */
	HTML_RESULT, /* a boolean, as pass or fail */
};

struct html_column {
	const char *title, *key;
	enum html_cell cell;
};

#define HTML_COLUMNS(...) ((const struct html_column[]){ __VA_ARGS__, { 0 } })

/* Everything up to the first section. `verdict` is shown as good or bad. */
GString *html_begin(const char *title, const char *verdict, bool is_good);
/* Frees `page`, and returns its text. */
char *html_end(GString *page);

void html_begin_section(GString *page, const char *title, const char *note, bool is_wide);
void html_end_section(GString *page);

/* A row for each object of `rows`. */
void html_table(GString *page, const struct html_column *columns, const json_t *rows);

struct html_number {
	char text[48];
};

/* With commas between thousands, and three or four digits that count; by value. */
struct html_number html_number(double value);
