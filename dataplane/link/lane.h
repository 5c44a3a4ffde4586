/* One virtual lane of a port: the packets that wait to leave on it, and its credit both ways. */
#pragma once

#include "dataplane/link/queue.h"
#include "dataplane/wire/flow_control.h"

/* A virtual output queue: what one input port holds for one VL of one output port. */
struct voq {
	struct queue queue;
	struct port *input; /* NULL for the node's own packets, which hold no input buffer */
	struct voq *next;   /* in the ring of queues that are not empty */
};

struct lane {
	/* Sending. */
	struct voq *last;  /* of the ring; the one after it has the next turn */
	struct voq **voqs; /* by input port; each is made on first use */
	unsigned queued_blocks;
	uint16_t fctbs, fccl;
	ps_t head_since_ps;
	ps_t stalled_until_ps;
	unsigned expiries_in_a_row;

	/* Receiving. The buffer is as large as the most that can be granted. */
	uint16_t abr;
	uint16_t held_blocks;
};

/* How many blocks the far end has room for. */
static inline unsigned lane_credit(const struct lane *lane)
{
	unsigned blocks = (unsigned)(lane->fccl - lane->fctbs) & FLOW_COUNTER_MASK;

	return blocks <= FLOW_WINDOW_BLOCKS ? blocks : 0;
}

/* The FCCL to give the far end. */
static inline uint16_t lane_credit_limit(const struct lane *lane)
{
	return (lane->abr + FLOW_WINDOW_BLOCKS - lane->held_blocks) & FLOW_COUNTER_MASK;
}

/* The packet whose turn it is, in a lane that is not empty. */
static inline const struct pkt *lane_head(const struct lane *lane)
{
	return &queue_at(&lane->last->next->queue, 0)->pkt;
}
