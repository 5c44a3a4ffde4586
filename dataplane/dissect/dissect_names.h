/* The specification's names for the numbers in a management datagram. */
#pragma once

#include "dataplane/dissect/dissect.h"

struct dissect_name {
	const char *name; /* NULL ends a table */
	uint16_t number;
	unsigned layers; /* the number means this only in a packet that has these */
};

extern const struct dissect_name mad_class_words[], mad_method_words[], mad_attribute_words[];

/* NULL if the table has no such number for a packet with those layers. */
const char *dissect_name_of(const struct dissect_name *table, unsigned number, unsigned layers);
