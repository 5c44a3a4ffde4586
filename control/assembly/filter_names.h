/* The LIDs of the names in a filter, as JSON, so that it can be compiled elsewhere or later. */
#pragma once

#include <jansson.h>

#include "dataplane/dissect/filter.h"

/* Checks the filter. The result has an array of LIDs for each name. */
json_t *filter_names_look_up(const char *text, const struct lid_names *names, GError **error);
struct filter *filter_names_compile(const char *text, const json_t *lids);
