#include "topo/read/pattern.h"

#include <assert.h>

GRegex *topo_pattern_new(const char *pattern)
{
	/* Otherwise the byte 0x85, which is part of many characters in UTF-8, would end a line. */
	GRegex *regex =
		g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_NEWLINE_LF, 0, NULL);

	assert(regex);
	return regex;
}

GStrv topo_pattern_match(const GRegex *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;
	int count = g_regex_get_capture_count(pattern) + 1;
	GStrv groups;

	if (!g_regex_match(pattern, text, 0, &match))
		return NULL;
	groups = g_new0(char *, (size_t)count + 1);
	for (int i = 0; i < count; i++)
		groups[i] = i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i)
								    : g_strdup("");
	return groups;
}

void topo_patterns_new(GRegex **patterns, const char *const *sources, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		patterns[i] = topo_pattern_new(sources[i]);
}

void topo_patterns_free(GRegex **patterns, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		g_regex_unref(patterns[i]);
}
