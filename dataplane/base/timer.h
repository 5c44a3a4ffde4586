/* Deadlines in fabric time. Timers that are due together fire in the order they were started. */
#pragma once

#include <stdbool.h>

#include "dataplane/base/time.h"

/* Embed one in its owner, zeroed, with `fire` set. Stop it before freeing the owner. */
struct timer {
	void (*fire)(struct timer *timer);
	unsigned place; /* for the heap; 0 while stopped */
};

/* The key lives in the heap, not in the timer, so that sifting stays within one array. */
struct timer_entry {
	ps_t when_ps;
	uint64_t order;
	struct timer *timer;
};

enum {
	TIMER_FRONT_MAX = 7
};

/* Zeroed, it is empty. */
struct timer_heap {
	struct timer_entry *entries;
	unsigned count, capacity;
	uint64_t starts;
	/*
	 * Sorted, and earlier than all of `entries`. Timers that fire at once come and go here, and
	 * need not climb past thousands of timeouts.
	 */
	unsigned front_count;
	struct timer_entry front[TIMER_FRONT_MAX + 1];
};

static inline bool timer_is_running(const struct timer *timer)
{
	return timer->place != 0;
}

static inline unsigned timer_heap_count(const struct timer_heap *heap)
{
	return heap->front_count + heap->count;
}

/* Starts the timer, or moves it if it is running. PS_NEVER stops it. */
void timer_start(struct timer_heap *heap, struct timer *timer, ps_t when_ps);
void timer_stop(struct timer_heap *heap, struct timer *timer);

/* PS_NEVER if no timer is running. */
ps_t timer_heap_deadline(const struct timer_heap *heap);
/* Stops the earliest timer and calls it. */
void timer_heap_fire(struct timer_heap *heap);
void timer_heap_clear(struct timer_heap *heap);
