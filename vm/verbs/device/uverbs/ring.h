/*
 * The rxe provider's queues: rings in memory that the program maps from its uverbs file. The
 * program can write anything there. So we keep the geometry and our own index to ourselves, and all
 * that we read back is its index, masked.
 */
#pragma once

#include <rdma/rdma_user_rxe.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The uverbs file: sparse, and so large that no place in it is used twice. */
struct ring_file {
	int fd;
	uint64_t size, used;
};

struct ring {
	struct rxe_queue_buf *shared; /* NULL unless it is open */
	struct mminfo place;	      /* in the file */
	uint32_t mask;		      /* which is also how many entries it holds */
	uint32_t index;		      /* the producer's of a CQ, else the consumer's */
	uint8_t slot_shift;
};

/* A memfd that can neither shrink under our mappings nor take a stray write(); or -1. */
int ring_sealed_memory(const char *name, uint64_t size);

/* Both set errno when they fail. */
bool ring_file_open(struct ring_file *file);
bool ring_open(struct ring *ring, struct ring_file *file, uint32_t entries, size_t entry_size);
/* Gives its memory back, even if the program still maps it. Does nothing if it is not open. */
void ring_close(struct ring *ring);

/* Copies `count` entries, from `first` on, to the start of a new ring of the same kind. */
void ring_copy(struct ring *to, const struct ring *from, uint32_t first, uint32_t count);

static inline void *ring_slot(const struct ring *ring, uint32_t index)
{
	return ring->shared->data + ((size_t)(index & ring->mask) << ring->slot_shift);
}

/* For a ring that the program fills. */

static inline uint32_t ring_posted(const struct ring *ring)
{
	return (__atomic_load_n(&ring->shared->producer_index, __ATOMIC_ACQUIRE) - ring->index) &
	       ring->mask;
}

static inline void ring_consume(struct ring *ring, uint32_t count)
{
	ring->index = (ring->index + count) & ring->mask;
	__atomic_store_n(&ring->shared->consumer_index, ring->index, __ATOMIC_RELEASE);
}

/* For a ring that we fill. */

static inline uint32_t ring_unread(const struct ring *ring)
{
	return (ring->index - __atomic_load_n(&ring->shared->consumer_index, __ATOMIC_ACQUIRE)) &
	       ring->mask;
}

static inline void ring_produce(struct ring *ring, uint32_t count)
{
	ring->index = (ring->index + count) & ring->mask;
	__atomic_store_n(&ring->shared->producer_index, ring->index, __ATOMIC_RELEASE);
}
