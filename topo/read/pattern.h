/* Regular expressions for files that people paste: on bytes, and in either letter case. */
#pragma once

#include <glib.h>

GRegex *topo_pattern_new(const char *pattern);

/* The whole match and then every group, with "" for those that took no part; or NULL. */
GStrv topo_pattern_match(const GRegex *pattern, const char *text);

void topo_patterns_new(GRegex **patterns, const char *const *sources, unsigned count);
void topo_patterns_free(GRegex **patterns, unsigned count);

/* What Linux and the vendors' drivers call an adapter. */
#define TOPO_DEVICE_PATTERN "HCA-\\d+|(?:mlx\\d|hfi1)_\\w+|(?:mthca|qib|ib[ops]?)\\d\\w*"
