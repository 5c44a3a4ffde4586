/*
 * Faults on a cable, which strike chosen packets as they leave a port. Both drivers use this code,
 * so one seed strikes the same places in a stream under either.
 */
#pragma once

#include "dataplane/base/rng.h"
#include "dataplane/dissect/filter.h"
#include "dataplane/link/port.h"
#include "dataplane/node/note.h"

enum fault_action {
	FAULT_DROP,
	FAULT_CORRUPT, /* one bit that the ICRC covers, under a good VCRC */
	FAULT_DUPLICATE,
	FAULT_DELAY,
	FAULT_BIT_ERRORS, /* anywhere, after the VCRC is made */
	FAULT_STALL,	  /* strikes no packet: its port stops granting credit */
	FAULT_ACTIONS,
};

/* Above it, the chance of a whole packet would be too small for a double. */
#define FAULT_BIT_ERROR_RATE_MAX 0.01

/* NULL ends the list. */
extern const char *const fault_action_names[FAULT_ACTIONS + 1];
#define FAULT_ACTION_CHOICES "drop, corrupt, duplicate, delay, bit-errors or stall"

/* FAULT_ACTIONS if there is none of that name. */
enum fault_action fault_action_named(const char *name);

struct fault {
	unsigned id; /* for whoever added it */
	enum fault_action action;
	double share;
	struct rng rng;

	struct filter *filter; /* NULL matches all */
	bool strikes_vl15;
	uint64_t skip;	/* so many of the matching packets pass first */
	uint64_t limit; /* of hits; 0 for none */

	ps_t delay_ps;
	double bit_error_rate;
	uint8_t stalled_vls;

	uint64_t packets, hits; /* that have matched, and that it has struck */
};

/* The port keeps a copy, and takes over the filter. */
void fault_add(struct port *port, const struct fault *fault);
/* NULL if the port has none with that id. */
const struct fault *fault_find(const struct port *port, unsigned id);
/* Ending a delay lets every packet go that the port holds back. */
void fault_remove(struct port *port, unsigned id);

/* Of all the port's faults of that kind. */
uint64_t fault_count_hits(const struct port *port, enum fault_action action);
/* Adds the packets that the port holds back to an array of struct pkt. */
void fault_list_packets(const struct port *port, GArray *pkts);

/*
 * For the driver, on a port that has `faults`: what became of packet `index` of those that it has
 * just been handed. It releases one that is NOTE_DROPPED, and sends the next FCTBS in its place.
 */
const struct note *fault_note(const struct port *port, unsigned index);
