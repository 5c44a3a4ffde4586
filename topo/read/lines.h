/* What the readers of line-by-line formats share. Private to topo/. */
#pragma once

#include "topo/draft.h"

enum {
	TOPO_MAX_LINE_SIZE = 4096
};

/* It may change the line, which is not empty and has no white space at either end. */
typedef bool topo_line_reader(void *context, char *line, GError **error);

/* Calls `read` with `builder->place` at each line. Those that start with '#' are comments. */
bool topo_read_lines(struct topo_builder *builder, const char *text, topo_line_reader *read,
		     void *context, GError **error);

/* Warns that a prompt, a title or the like is left out. Returns true. */
bool topo_skip_line(struct topo_builder *builder, const char *line);

/* Refuses too many lines. Warns of a last one without its end, which is all that most cuts show. */
bool topo_survey_lines(struct topo_builder *builder, const char *text, GError **error);

/* Text copied from a web page has no-break spaces. Makes them plain, and returns `text`. */
char *topo_plain_spaces(char *text);
