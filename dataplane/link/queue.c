#include "dataplane/link/queue.h"

#include <glib.h>

void queue_grow(struct queue *queue, unsigned needed)
{
	struct queue grown = { .capacity = 4, .count = queue->count };

	while (grown.capacity < needed)
		grown.capacity *= 2;
	/* No slot straddles two cache lines. */
	grown.slots = g_aligned_alloc(grown.capacity, sizeof(struct queued), sizeof(struct queued));
	for (unsigned i = 0; i < queue->count; i++)
		grown.slots[i] = *queue_at(queue, i);
	g_aligned_free(queue->slots);
	*queue = grown;
}

void queue_clear(struct queue *queue)
{
	assert(queue->count == 0);
	g_aligned_free(queue->slots);
	*queue = (struct queue){ 0 };
}
