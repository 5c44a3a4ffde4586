/* YAML as it comes from a terminal, a web page or an editor that indents with tabs. */
#include <string.h>

#include "topo/read/lines.h"
#include "topo/read/pattern.h"
#include "topo/read/readers.h"

enum pattern {
	START,
	PROMPT,
	PATTERN_COUNT,
};

static const char *const sources[PATTERN_COUNT] = {
	/* A key, unless it is the start of a program's message. */
	[START] = "^(?:---|%|[{?&]|-\\h|(?!(?:ibemu: )?(?:\\w*warn\\w*|error|note|info|bash|sudo):)"
		  "[\"']?[\\w-]++[\"']?\\h*:(?:[\\h\\d{]|$))",
	[PROMPT] =
		"^(?:```|[$%](?:\\h|$)|PS \\S.*>|(?:\\(\\S+\\) )?\\[?[\\w.-]+@[\\w.-]+.*[$#%](?:\\h|$))",
};

/* Only where no line is indented with spaces is it plain how deep a tab is. */
static bool indents_with_spaces(const char *text)
{
	for (const char *line = text; line; line = strchr(line + 1, '\n')) {
		const char *start = line + (*line == '\n');

		if (*start == ' ' && !strchr("#\n", start[strspn(start, " \t")]))
			return true;
	}
	return false;
}

/* A tab is two spaces, which puts a key below the one that follows a "- ". */
static void append_line(GString *yaml, const char *line, bool expands_tabs)
{
	const char *start = line + strspn(line, " \t");

	if (!*start || (*start == '#' && strchr(line, '\t')))
		line = start;
	for (; expands_tabs && *line == '\t'; line++)
		g_string_append(yaml, "  ");
	if (line[0] == '-' && line[1] == '\t') {
		g_string_append(yaml, "- ");
		line += 2;
	}
	g_string_append(yaml, line);
}

static char *tidy(struct topo_builder *builder, GRegex *const *patterns, const char *text)
{
	GString *yaml = g_string_sized_new(strlen(text));
	bool expands_tabs = !indents_with_spaces(text), has_started = false;

	for (builder->place.line = 1; *text; builder->place.line++) {
		const char *end = strchrnul(text, '\n');
		g_autofree char *line = g_strndup(text, (size_t)(end - text));
		const char *start;

		/* A description is kept byte for byte. */
		if (!strcasestr(line, "description") && !strpbrk(line, "\"'"))
			topo_plain_spaces(line);
		start = line + strspn(line, " \t");
		has_started =
			has_started || (*start && g_regex_match(patterns[START], start, 0, NULL));
		if (*start && *start != '#' &&
		    (!has_started ||
		     (start == line && g_regex_match(patterns[PROMPT], line, 0, NULL))))
			topo_skip_line(builder, line);
		else
			append_line(yaml, line, expands_tabs);
		g_string_append_len(yaml, end, *end == '\n');
		text = end + (*end == '\n');
	}
	return g_string_free(yaml, false);
}

bool topo_read_pasted_yaml(struct topo_builder *builder, const char *text, GError **error)
{
	GRegex *patterns[PATTERN_COUNT];
	g_autofree char *yaml = NULL;

	topo_patterns_new(patterns, sources, PATTERN_COUNT);
	yaml = tidy(builder, patterns, text);
	topo_patterns_free(patterns, PATTERN_COUNT);
	builder->place.line = 0;
	return topo_read_yaml(builder, yaml, error);
}
