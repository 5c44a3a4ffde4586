/* The layout that a capture's writers and its reader agree on. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "dataplane/base/compiler.h"
#include "dataplane/live/tap.h"

enum {
	TAP_RING_BYTES = 4 << 20,
	TAP_RECORD_MAX = sizeof(struct tap_record) + TAP_PACKET_MAX,
};

struct tap_ring {
	/* Byte counts that only grow. */
	alignas(CACHE_LINE) _Atomic uint64_t written;
	/* While the writer is adding records, a time that none of them precedes; else PS_NEVER. */
	_Atomic ps_t writing_since_ps;
	alignas(CACHE_LINE) _Atomic uint64_t read;
	/* A record that starts near the end runs on into the spare bytes, and is never split. */
	alignas(CACHE_LINE) uint8_t bytes[TAP_RING_BYTES + TAP_RECORD_MAX];
};

/* The rings are followed by a count of lost records for each point. */
struct tap_memory {
	struct tap_options options;
	atomic_bool reader_asleep, has_losses;
	struct tap_ring rings[];
};

struct tap {
	struct tap_memory *memory;
	size_t size;
	int wake_fd;
	ps_t last_ps; /* of this process's last record */
};

static inline _Atomic uint64_t *tap_losses(struct tap_memory *memory)
{
	return (_Atomic uint64_t *)&memory->rings[memory->options.ring_count];
}

static inline struct tap_record *tap_record_at(struct tap_ring *ring, uint64_t position)
{
	return (struct tap_record *)&ring->bytes[position % TAP_RING_BYTES];
}

static inline size_t tap_record_size(size_t packet_size)
{
	return sizeof(struct tap_record) + (packet_size + 7) / 8 * 8;
}
