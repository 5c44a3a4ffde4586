/* The words of the filter language: what a filter can ask about a packet. */
#pragma once

#include <glib.h>

#include "dataplane/dissect/dissect_names.h"

typedef uint32_t filter_reader(const struct dissection *packet);

/* Values from `low` to `high`, in a packet that has `layers`. */
struct filter_range {
	uint32_t low, high;
	unsigned layers;
};

enum filter_values {
	FILTER_NUMBERS,
	FILTER_LIDS,	   /* or nodes' names */
	FILTER_OPERATIONS, /* or the names in opcode_info */
};

struct filter_field {
	const char *name;
	unsigned layers; /* a packet has the field if it has any of these */
	uint32_t max;
	/* A protocol has no reader. A field that stands for either end has two. */
	filter_reader *read[2];
	enum filter_values values;
	const struct dissect_name *words; /* names for its numbers, or NULL */
};

/* Ends with a NULL name. */
extern const struct filter_field filter_fields[];

/* Each ignores case. If there is no such word, `advice` gets the nearest, or the choice. */
const struct filter_field *filter_field_find(const char *name, GString *advice);
bool filter_field_lookup(const struct filter_field *field, const char *word, GArray *ranges,
			 GString *advice);
