/* Numbers as people type them. Each parser takes the whole text or returns false. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dataplane/base/time.h"

/* Decimal, or hexadecimal after "0x". */
bool quantity_parse_integer(const char *text, uint64_t *value);

/* "4096", "4K", "1M" or "2G", in powers of two. */
bool quantity_parse_size(const char *text, uint64_t *bytes);

/* "10" or "2.5"; never negative or infinite. */
bool quantity_parse_real(const char *text, double *value);

/* "1.5" or "1.5s", or in ns, us, ms, m or h. */
bool quantity_parse_duration(const char *text, double *seconds);

/* To the nearest picosecond. */
static inline ps_t quantity_seconds_to_ps(double seconds)
{
	return (ps_t)(seconds * (double)PS_PER_S + 0.5);
}
