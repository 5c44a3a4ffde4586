/*
 * Fetches memory into the cache before it is needed. A large fabric in virtual time is far larger
 * than any cache, and each packet leads along a chain of pointers. A scout follows the chains of
 * many coming events in turns, so that their waits overlap. It only reads, and changes no result.
 */
#pragma once

#include <stdint.h>

#include "dataplane/base/compiler.h"

struct pkt;
struct scout;

/* Fetches what `object` leads to. `pkt` is the packet that the event is about, if any. */
typedef void scout_step_fn(struct scout *scout, const void *object, const struct pkt *pkt);

enum {
	SCOUT_LEADS_MAX = 512
};

struct scout {
	unsigned count; /* set it to 0 to begin */
	struct scout_lead {
		scout_step_fn *step;
		const void *object;
		const struct pkt *pkt;
	} leads[SCOUT_LEADS_MAX];
};

/* One cache line. Any address will do, even NULL. */
static inline void scout_fetch(const void *address)
{
	__builtin_prefetch(address);
	/* GCC takes a function that only prefetches for one without effect, and drops its calls. */
	__asm__ volatile("");
}

static inline void scout_fetch_all(const void *object, size_t size)
{
#pragma GCC unroll 16
	for (size_t offset = 0; offset < size; offset += CACHE_LINE)
		scout_fetch((const void *)((uintptr_t)object + offset));
	scout_fetch((const void *)((uintptr_t)object + size - 1));
}

/* Has `step` called after the other leads' steps, when what was just fetched has come. */
static inline void scout_then(struct scout *scout, scout_step_fn *step, const void *object,
			      const struct pkt *pkt)
{
	if (likely(scout->count < SCOUT_LEADS_MAX))
		scout->leads[scout->count++] = (struct scout_lead){ step, object, pkt };
}

/* Follows every lead to its end. */
static inline void scout_run(struct scout *scout)
{
	for (const struct scout_lead *lead = scout->leads; lead < scout->leads + scout->count;
	     lead++)
		lead->step(scout, lead->object, lead->pkt);
}
