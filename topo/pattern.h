/* Regular expressions for files that people paste: on bytes, and in either letter case. */
#pragma once

#include <glib.h>

GRegex *topo_pattern_new(const char *pattern);

/* The whole match and then every group, with "" for those that took no part; or NULL. */
GStrv topo_pattern_match(const GRegex *pattern, const char *text);
