/* Who sends to whom, among ranks numbered from 0. No rank sends to itself. */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

enum pattern_kind {
	PATTERN_PAIR,	     /* the first rank to the last */
	PATTERN_INCAST,	     /* all to `victim` */
	PATTERN_PERMUTATION, /* each to one other, and each from one other, by `seed` */
	PATTERN_ALL_TO_ALL,
	PATTERN_SHIFT,	   /* rank i to rank i + `shift` */
	PATTERN_BISECTION, /* random pairs, by `seed`, both ways; an odd rank sits out */
};

struct pattern {
	enum pattern_kind kind;
	unsigned rank_count; /* at least 2 */
	unsigned victim, shift;
	uint64_t seed;
};

struct pattern_flow {
	unsigned from, to;
};

bool pattern_parse(const char *name, enum pattern_kind *kind, GError **error);

/* An array of struct pattern_flow, in order of sender. */
GArray *pattern_flows(const struct pattern *pattern);
