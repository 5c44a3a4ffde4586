/* The subnet administrator: one request, and what its handlers share. */
#pragma once

#include "control/sm/internal.h"

struct admin_call {
	struct sm *sm;
	const struct sm_subnet *subnet;
	const struct mad_message *request;
	uint64_t components; /* which fields of the request's record count */
	uint8_t *records;    /* of the response */
	size_t record_size;
	unsigned record_count; /* may be one more than fit */
	bool changed_group;
};

/* False if another client of the port has taken its methods. */
bool admin_start(struct sm *sm);

static inline bool admin_has(const struct admin_call *call, uint64_t components)
{
	return (call->components & components) == components;
}

/* False once the response has overflowed, so that there is no use in looking for more. */
bool admin_add_record(struct admin_call *call, const void *record);

/*
 * The most, up to `available`, that the request's `field` allows; 0 if there is no such code.
 * `component` is the field's bit, whose selector has the bit below it.
 */
unsigned admin_choose_mtu(const struct admin_call *call, uint64_t component, uint8_t field,
			  unsigned available);
unsigned admin_choose_rate(const struct admin_call *call, uint64_t component, uint8_t field,
			   unsigned available);

/* Each adds its records, and returns a MAD status. */
uint16_t admin_find_paths(struct admin_call *call);
uint16_t admin_find_groups(struct admin_call *call);
uint16_t admin_join(struct admin_call *call);
uint16_t admin_leave(struct admin_call *call);
