/* Deadlines in fabric time. Timers that are due together fire in the order they were started. */
#pragma once

#include <stdbool.h>

#include "dataplane/base/time.h"

/* Embed one in its owner, zeroed, with `fire` set. Stop it before freeing the owner. */
struct timer {
	void (*fire)(struct timer *timer);
	unsigned place; /* in the heap, counting from 1; 0 while stopped */
};

/* Zeroed, it is empty. */
struct timer_heap {
	struct timer_entry *entries;
	unsigned count, capacity;
	uint64_t starts;
};

static inline bool timer_is_running(const struct timer *timer)
{
	return timer->place != 0;
}

/* Starts the timer, or moves it if it is running. PS_NEVER stops it. */
void timer_start(struct timer_heap *heap, struct timer *timer, ps_t when_ps);
void timer_stop(struct timer_heap *heap, struct timer *timer);

/* PS_NEVER if no timer is running. */
ps_t timer_heap_deadline(const struct timer_heap *heap);
/* Stops the earliest timer and calls it. */
void timer_heap_fire(struct timer_heap *heap);
void timer_heap_clear(struct timer_heap *heap);
