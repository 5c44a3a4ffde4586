#include "topo/read/csv.h"

#include <string.h>

#include "topo/read/lines.h"

enum {
	MAX_ROW_SIZE = 65536
};

static bool has_room(const struct topo_csv *csv, const char *start)
{
	return csv->at - start < MAX_ROW_SIZE;
}

static bool is_blank(const struct topo_csv *csv, char c)
{
	return c == ' ' || (c == '\t' && csv->delimiter != '\t');
}

static bool ends_cell(const struct topo_csv *csv, char c)
{
	return !c || c == '\n' || c == csv->delimiter;
}

/* Within quotes, delimiters and line ends are text, and two quotes are one. */
static bool take_quoted(struct topo_csv *csv, const char *start, GString *cell)
{
	for (csv->at++; *csv->at && has_room(csv, start); csv->at++) {
		if (*csv->at == '"' && *++csv->at != '"')
			return true;
		csv->line += *csv->at == '\n';
		g_string_append_c(cell, *csv->at == '\n' ? ' ' : *csv->at);
	}
	return false;
}

static char *take_cell(struct topo_csv *csv, const char *start)
{
	g_autoptr(GString) cell = g_string_new(NULL);
	const char *text;

	while (has_room(csv, start) && is_blank(csv, *csv->at))
		csv->at++;
	if (*csv->at == '"' && !take_quoted(csv, start, cell))
		return NULL;
	while (has_room(csv, start) && !ends_cell(csv, *csv->at))
		g_string_append_c(cell, *csv->at++);
	text = g_strstrip(topo_plain_spaces(cell->str));
	return g_strdup(text + (*text == '\''));
}

GStrv topo_csv_row(struct topo_csv *csv, GError **error)
{
	g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
	const char *start = csv->at;

	for (;; csv->at++) {
		g_autofree char *cell = take_cell(csv, start);

		if (!has_room(csv, start)) {
			topo_fail(
				error,
				"the row is longer than %d bytes; is a quote left open, or were line ends lost?",
				MAX_ROW_SIZE);
			return NULL;
		}
		if (!cell) {
			topo_fail(error, "a quote is not closed; close it, or save the file again");
			return NULL;
		}
		g_strv_builder_add(cells, cell);
		if (*csv->at != csv->delimiter)
			break;
	}
	csv->line++;
	csv->at += *csv->at == '\n';
	return g_strv_builder_end(cells);
}
