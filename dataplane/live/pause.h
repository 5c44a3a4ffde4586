/*
 * A worker while fabric time stands still. It answers its descriptors, takes what is on its cables
 * and returns credit, but sends a packet only when told to.
 */
#pragma once

#include "dataplane/live/worker.h"

/* Embed one in its owner. It stands in for port_receive(), which it must call. */
struct interceptor {
	void (*receive)(struct interceptor *interceptor, struct port *port, const struct pkt *pkts,
			unsigned count);
};

/* NULL ends that. */
void worker_intercept(struct worker *worker, struct interceptor *interceptor);

bool worker_is_paused(const struct worker *worker);
/* Stops the clock of the whole fabric. False if someone else has already. */
bool worker_pause(struct worker *worker);
/* Takes turns until there is nothing left to do, which only a paused worker is sure to reach. */
void worker_come_to_rest(struct worker *worker);

/* A port looks at its credit only when it has something to send. This makes it look now. */
void worker_read_credit(struct port *port);
/* Sends the packet that arbitration chooses, whatever the pacing. False if none can go. */
bool worker_send_one(struct port *port);
