/* What a switch does to the numbers. */
#pragma once

#include "dataplane/wire/reduce.h"

/* Integers wrap. `size` is in bytes, and neither side need be aligned. */
void reduce_combine(enum reduce_type type, enum reduce_operation operation, uint8_t *into,
		    const uint8_t *from, unsigned size);

/* Whether the result can depend on the order in which contributions are combined. */
static inline bool reduce_needs_order(enum reduce_type type)
{
	return type == REDUCE_FLOAT32 || type == REDUCE_FLOAT64;
}
