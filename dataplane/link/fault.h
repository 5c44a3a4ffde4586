/*
 * Faults on a cable, which strike a seeded share of the data packets that leave a port. VL15 is
 * spared. Both drivers use this code, so one seed strikes the same places in a stream under either.
 */
#pragma once

#include "dataplane/base/rng.h"
#include "dataplane/link/port.h"

enum fault_action {
	FAULT_DROP,
	FAULT_CORRUPT, /* one bit that the ICRC covers */
	FAULT_DUPLICATE,
	FAULT_ACTIONS,
};

/* NULL ends the list. */
extern const char *const fault_action_names[FAULT_ACTIONS + 1];

/* FAULT_ACTIONS if there is none of that name. */
enum fault_action fault_action_named(const char *name);

struct fault {
	unsigned id; /* for whoever added it */
	enum fault_action action;
	double share;
	struct rng rng;
	uint64_t packets, hits;
	struct fault *next;
};

/* The port keeps a copy. */
void fault_add(struct port *port, const struct fault *fault);
/* The link to that fault, or the one that ends the list. */
struct fault **fault_find(struct port *port, unsigned id);
void fault_remove(struct port *port, unsigned id);

/* For the link layer: whether a packet is to be sent twice. The copy takes credit like any other.
 */
bool fault_duplicates(struct port *port, const struct pkt *pkt);
/*
 * For the driver, on each packet from a port that has faults: may corrupt it, and tells whether the
 * cable loses it. If so the driver releases it, and sends the FCTBS that follows it in its place.
 */
bool fault_loses(struct port *port, const struct pkt *pkt);
