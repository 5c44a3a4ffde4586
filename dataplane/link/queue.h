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
	struct pkt pkt;	   /* with the VL on which it arrived */
	ps_t since_ps;	   /* from when its age counts, which may wrap round below 0 */
	struct hold *hold; /* NULL for the node's own packets */
};

/* Zeroed, it is empty. It has no padding at its end, which lets a lane fit in half a cache line. */
struct __attribute__((packed, aligned(4))) queue {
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

/* Adds a packet ahead of any that are younger, but never ahead of the head. */
static inline void queue_insert(struct queue *queue, const struct pkt *pkt, ps_t since_ps,
				struct hold *hold)
{
	if (unlikely(queue->count == queue->capacity))
		queue_grow(queue, queue->count + 1);

	unsigned place = queue->count++;

	for (; place > 1 && (int64_t)(queue_at(queue, place - 1)->since_ps - since_ps) > 0; place--)
		*queue_at(queue, place) = *queue_at(queue, place - 1);
	*queue_at(queue, place) = (struct queued){ *pkt, since_ps, hold };
}

static inline void queue_pop(struct queue *queue, unsigned count)
{
	queue->count -= count;
	/* Starting over when empty keeps a quiet queue within a few cache lines. */
	queue->head = queue->count ? queue->head + count : 0;
}
