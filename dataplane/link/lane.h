/* One virtual lane of a port: the packets that wait to leave on it, and its credit both ways. */
#pragma once

#include "dataplane/link/queue.h"
#include "dataplane/wire/flow_control.h"

/*
 * A packet occupies its input port's buffer, but waits at its output, so a blocked output holds up
 * nothing that is bound elsewhere. An output serves these virtual output queues oldest packet
 * first, so they are kept merged. Age counts from when the packet's credit can have been granted,
 * which gives inputs with full buffers equal shares, however long their cables are.
 */
struct lane {
	/* Sending. */
	struct queue queue;
	unsigned queued_blocks;
	uint16_t fctbs, fccl;

	/* Receiving. The buffer is as large as the most that can be granted. */
	uint16_t abr;
	uint16_t held_blocks;
};
static_assert(2 * sizeof(struct lane) <= CACHE_LINE, "no lane straddles two cache lines");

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

/* The next packet to leave a lane that is not empty. */
static inline const struct pkt *lane_head(const struct lane *lane)
{
	return &queue_at(&lane->queue, 0)->pkt;
}
