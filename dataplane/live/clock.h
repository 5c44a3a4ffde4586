/* Fabric time in a live fabric: the machine's monotonic clock, from an origin that all share. */
#pragma once

#include <time.h>

#include "dataplane/base/time.h"

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * (PS_PER_S / PS_PER_NS) + (uint64_t)now.tv_nsec;
}

static inline ps_t clock_fabric_ps(uint64_t origin_ns)
{
	return (clock_ns(CLOCK_MONOTONIC) - origin_ns) * PS_PER_NS;
}

static inline struct timespec clock_timespec(ps_t duration_ps)
{
	return (struct timespec){ (time_t)(duration_ps / PS_PER_S),
				  (long)(duration_ps % PS_PER_S / PS_PER_NS) };
}
