/*
 * Packet buffers in shared memory. Each node has a pool that only it takes from; whichever process
 * ends a packet's journey sends the buffer home. So forwarding never needs a free buffer, no
 * process ever waits for another, and a buffer's page is first touched when it is first needed.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "dataplane/base/compiler.h"
#include "dataplane/node/pkt.h"

enum pool_class {
	POOL_SMALL, /* up to a management datagram with a GRH */
	POOL_LARGE,
	POOL_CLASSES,
};

/*
 * Each VL, VL15 too, can always have its reserve, so a blocked VL starves no other. Beyond that
 * the VLs share.
 */
struct pool_quota {
	unsigned reserve[POOL_CLASSES];
	unsigned shared[POOL_CLASSES];
};

struct buffer {
	struct slab *home;
	_Atomic uint32_t other_handles;
	_Atomic uint16_t captured_by; /* a bit for each capture that keeps one copy only */
	uint8_t lane;
	bool was_caught; /* by the debugger */
	uint8_t bytes[] __attribute__((aligned(8)));
};

static inline struct buffer *buffer_of(const struct pkt *pkt)
{
	return owner_of(pkt->bytes, struct buffer, bytes);
}

struct pool;

size_t pool_size(const struct pool_quota *quota);
/* `memory` has pool_size() bytes, aligned to a cache line. */
struct pool *pool_init(void *memory, const struct pool_quota *quota);

/* For the owner. NULL while the VL has used up its quota. */
uint8_t *pool_take(struct pool *pool, unsigned vl, unsigned size);

/* For any process that holds the packets. */
void pool_share(const struct pkt *pkt, unsigned copies);
bool pool_is_shared(const struct pkt *pkt);
void pool_release(const struct pkt *pkts, unsigned count);

/*
 * A process that dies takes its packets with it, and their buffers never come home. The rest is
 * for a time when no process touches the pool or its buffers. `handles` says how many handles
 * there are on each struct buffer that is in use, in any pool.
 */

/* How many buffers have left and not come home, although nobody has a handle on them. */
unsigned pool_count_lost(const struct pool *pool, GHashTable *handles);
/* Starts afresh from `handles` alone, so it also mends what a process died in the middle of. */
void pool_rebuild(struct pool *pool, GHashTable *handles);
