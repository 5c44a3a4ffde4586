/* A compiled filter: steps in postfix order, which work on a stack of truth values. */
#pragma once

#include "dataplane/dissect/filter.h"
#include "dataplane/dissect/filter_fields.h"

enum {
	/* The stack is one 64-bit word, and each level leaves at most three operands waiting. */
	FILTER_NESTING_MAX = 16,
};

enum filter_action {
	FILTER_OR, /* the binary ones, from the loosest to the tightest */
	FILTER_XOR,
	FILTER_AND,
	FILTER_NOT,
	/* Each test is false for a packet that lacks the field. */
	FILTER_PRESENT,
	FILTER_INSIDE,	/* some value of the field is in a range */
	FILTER_OUTSIDE, /* none is */
};

struct filter_step {
	enum filter_action action;
	const struct filter_field *field;
	uint32_t mask;
	unsigned first_range, range_count;
};

struct filter {
	GArray *steps;	/* struct filter_step */
	GArray *ranges; /* struct filter_range */
};
