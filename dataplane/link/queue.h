/* A first-in, first-out queue of packets. It grows on use; credits bound how far. */
#pragma once

#include <stdbool.h>

#include "dataplane/base/compiler.h"
#include "dataplane/base/time.h"
#include "dataplane/node/pkt.h"

/* Says whose input buffer queued packets occupy. */
struct hold {
	struct port *input;
	/* Of one multicast packet, which share this and one place in the buffer; 0 for unicast. */
	unsigned copies;
};

struct queued {
	struct pkt pkt; /* with the VL on which it arrived */
	ps_t arrived_ps;
	struct hold *hold; /* NULL for the node's own packets */
};

/* Zeroed, it is empty. */
struct queue {
	struct queued *slots;
	unsigned capacity; /* a power of two */
	unsigned head, count;
};

void queue_grow(struct queue *queue, unsigned needed);
void queue_clear(struct queue *queue);

static inline struct queued *queue_at(const struct queue *queue, unsigned index)
{
	return &queue->slots[(queue->head + index) & (queue->capacity - 1)];
}

static inline void queue_push(struct queue *queue, const struct pkt *pkts, unsigned count,
			      ps_t now_ps, struct hold *hold)
{
	if (unlikely(queue->count + count > queue->capacity))
		queue_grow(queue, queue->count + count);

	const struct queue before = *queue;

	for (unsigned i = 0; i < count; i++)
		*queue_at(&before, before.count + i) = (struct queued){ pkts[i], now_ps, hold };
	queue->count += count;
}

static inline void queue_pop(struct queue *queue, unsigned count)
{
	queue->count -= count;
	/* Starting over when empty keeps a quiet queue within a few cache lines. */
	queue->head = queue->count ? queue->head + count : 0;
}
