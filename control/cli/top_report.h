/* From two results of the call "load" to the ranking that `top` shows. */
#pragma once

#include <jansson.h>

/* Both are of one cabling, whose ports have `names`. Each list gets up to `limit` rows. */
json_t *top_rank(const json_t *before, const json_t *after, const json_t *names, size_t limit);
