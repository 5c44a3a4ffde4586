/* Live fabric time: the machine's monotonic clock from a shared origin, minus pauses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "dataplane/base/time.h"

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * (PS_PER_S / PS_PER_NS) + (uint64_t)now.tv_nsec;
}

/* Pauses included. */
static inline ps_t clock_elapsed_ps(uint64_t origin_ns)
{
	return (clock_ns(CLOCK_MONOTONIC) - origin_ns) * PS_PER_NS;
}

static inline struct timespec clock_timespec(ps_t duration_ps)
{
	return (struct timespec){ (time_t)(duration_ps / PS_PER_S),
				  (long)(duration_ps % PS_PER_S / PS_PER_NS) };
}

/*
 * In memory that all processes share. It is one word, so that any of them can stop it at any time:
 * the monotonic time at which fabric time would have been 0 without pauses, or CLOCK_STOPPED and
 * the fabric time at which it stopped.
 */
struct fabric_clock {
	_Atomic uint64_t word_ns;
};

#define CLOCK_STOPPED (UINT64_C(1) << 63)

struct clock_reading {
	ps_t now_ps;
	bool is_stopped;
};

static inline struct clock_reading clock_read(const struct fabric_clock *clock)
{
	uint64_t word = atomic_load(&clock->word_ns);

	if (word & CLOCK_STOPPED)
		return (struct clock_reading){ (word & ~CLOCK_STOPPED) * PS_PER_NS, true };
	return (struct clock_reading){ clock_elapsed_ps(word), false };
}

/* True for the one caller that stops it. */
static inline bool clock_stop(struct fabric_clock *clock)
{
	uint64_t word = atomic_load(&clock->word_ns);

	return !(word & CLOCK_STOPPED) &&
	       atomic_compare_exchange_strong(&clock->word_ns, &word,
					      CLOCK_STOPPED | (clock_ns(CLOCK_MONOTONIC) - word));
}

/* Only one process may start it. Those that sleep must then be woken. */
static inline void clock_start(struct fabric_clock *clock)
{
	uint64_t word = atomic_load(&clock->word_ns);

	if (word & CLOCK_STOPPED)
		atomic_store(&clock->word_ns, clock_ns(CLOCK_MONOTONIC) - (word & ~CLOCK_STOPPED));
}
