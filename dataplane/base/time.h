/* Fabric time: picoseconds since the fabric started, which lasts 213 days. */
#pragma once

#include <stdint.h>

typedef uint64_t ps_t;

#define PS_PER_NS UINT64_C(1000)
#define PS_PER_US (1000 * PS_PER_NS)
#define PS_PER_MS (1000 * PS_PER_US)
#define PS_PER_S (1000 * PS_PER_MS)
#define PS_NEVER UINT64_MAX

/* `duration` after `start`, where a duration of PS_NEVER never ends. */
static inline ps_t ps_after(ps_t start, ps_t duration)
{
	return duration > PS_NEVER - start ? PS_NEVER : start + duration;
}
