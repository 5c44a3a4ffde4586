/*
 * Adaptive routing lets packets overtake each other. An RC queue pair holds those that come early,
 * for a while and up to a limit, so that the rest of the transport sees them in order.
 */
#pragma once

#include "dataplane/transport/internal.h"

enum {
	REORDER_WINDOW_PACKETS = 512
};

/* Takes an adaptive packet that was admitted, in place of queue_pair_take(). */
enum drop reorder_receive(struct queue_pair *pair, const struct frame *frame,
			  const struct pkt *pkt);
/* In place of queue_pair_settle(), once the queue pair has a `reorder`. */
void reorder_settle(struct queue_pair *pair);
void reorder_clear(struct queue_pair *pair);
