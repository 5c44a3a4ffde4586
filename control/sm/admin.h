/* The subnet administrator: one request, and what its handlers share. */
#pragma once

#include "control/sm/internal.h"

struct admin_call;

/* A kind of record that is listed port by port. */
struct admin_table {
	uint16_t attribute, record_size;
	void (*list)(struct admin_call *call, const struct sm_port *port);
	bool is_by_port;	 /* it is called for all ports, and not only for end ports */
	uint16_t smp_attribute;	 /* that has to be read for each record, if any */
	uint8_t port_components; /* that count only for a switch: an adapter's LID names its port */
	const uint16_t *fields;
};

/* Up to one with no attribute. */
extern const struct admin_table admin_subnet_tables[];

struct admin_call {
	struct sm *sm;
	const struct sm_subnet *subnet;
	const struct mad_message *request;
	uint64_t components;		 /* which fields of the request's record count */
	uint8_t asked[UMAD_LEN_SA_DATA]; /* that record */
	bool is_trusted;		 /* it came with the manager's key */
	const struct admin_table *table;
	const uint16_t *fields; /* the widths of the record's components in bits, up to a 0 */

	GByteArray *records; /* of the response */
	size_t record_size;
	unsigned record_count; /* may be more than fit */
	GArray *wanted;	       /* records that have yet to be read from their nodes, or NULL */
	bool changed_group;
};

void admin_call_clear(struct admin_call *call);
void admin_respond(struct admin_call *call, uint16_t status);

/* False if another client of the port has taken its methods. */
bool admin_start(struct sm *sm);

static inline bool admin_has(const struct admin_call *call, uint64_t components)
{
	return (call->components & components) == components;
}

/* False once the response has overflowed, so that there is no use in looking for more. */
bool admin_add_record(struct admin_call *call, const void *record);
bool admin_is_full(const struct admin_call *call);
/* Whether the record equals the request's in those of `components` that the request gives. */
bool admin_matches(const struct admin_call *call, const void *record, uint64_t components);
/* Adds the record if it matches. */
void admin_offer(struct admin_call *call, const void *record);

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
uint16_t admin_find_multiple_paths(struct admin_call *call);
uint16_t admin_find_groups(struct admin_call *call);
uint16_t admin_join(struct admin_call *call);
uint16_t admin_leave(struct admin_call *call);
uint16_t admin_find_in_subnet(struct admin_call *call);
uint16_t admin_find_services(struct admin_call *call);
uint16_t admin_register_service(struct admin_call *call);
uint16_t admin_delete_service(struct admin_call *call);
uint16_t admin_set_subscription(struct admin_call *call);
uint16_t admin_find_subscriptions(struct admin_call *call);

void admin_keep_service(struct sm *sm, const void *record);

/* readings.c. These add to `wanted`. */
void admin_list_multicast_table(struct admin_call *call, const struct sm_port *end);
void admin_list_sl_to_vl(struct admin_call *call, const struct sm_port *port);
void admin_list_arbitration(struct admin_call *call, const struct sm_port *port);
void admin_list_pkeys(struct admin_call *call, const struct sm_port *port);
void admin_list_guids(struct admin_call *call, const struct sm_port *end);
/* Takes over the call, and responds once its records are read. False if that is too much. */
bool admin_start_reading(struct admin_call *call);
void admin_cancel_readings(struct sm *sm);
