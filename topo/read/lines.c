#include "topo/read/lines.h"

#include <string.h>

#include "topo/end_mark.h"

enum {
	MAX_LINES = 5000000
};

bool topo_read_lines(struct topo_builder *builder, const char *text, topo_line_reader *read,
		     void *context, GError **error)
{
	char line[TOPO_MAX_LINE_SIZE + 1];

	for (builder->place.line = 1; *text; builder->place.line++) {
		const char *start = text + strspn(text, " \t\f"), *end = strchrnul(start, '\n');
		size_t size = *start == '#' ? 0 : (size_t)(end - start);

		if (size > TOPO_MAX_LINE_SIZE)
			return topo_fail(error,
					 "the line is longer than %d bytes; were line ends lost?",
					 TOPO_MAX_LINE_SIZE);
		memcpy(line, start, size);
		line[size] = '\0';
		if (*g_strstrip(line) && !read(context, line, error))
			return false;
		text = end + (*end == '\n');
	}
	return true;
}

bool topo_skip_line(struct topo_builder *builder, const char *line)
{
	topo_warn(builder, builder->place, "skipped '%s', which is no part of a topology", line);
	return true;
}

bool topo_survey_lines(struct topo_builder *builder, const char *text, GError **error)
{
	struct topo_place place = { builder->place.file, 1 };
	bool lacks_end_mark = topo_lacks_end_mark(text);

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		if (place.line++ > MAX_LINES)
			return topo_fail(error,
					 "it has more than %d lines; is this the right file?",
					 MAX_LINES);
	if (*text)
		topo_warn(builder, place,
			  "this last line has no line end; check that the file is not cut short");
	else if (lacks_end_mark)
		topo_warn(
			builder, (struct topo_place){ place.file, place.line - 1 },
			"the file stops before its '# End of topology'; check that it is not cut short");
	return true;
}

char *topo_plain_spaces(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		bool is_no_break = in[0] == '\xc2' && in[1] == '\xa0';

		*out++ = is_no_break ? ' ' : *in;
		in += is_no_break;
	}
	*out = '\0';
	return text;
}
