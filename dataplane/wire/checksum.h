/*
 * The Internet checksum (RFC 1071). Words are summed as they lie in memory, so fields are added
 * and results stored without swapping bytes. Only the last piece of a sum may have an odd size.
 */
#pragma once

#include <stddef.h>

#include "dataplane/wire/headers.h"

uint64_t checksum_sum(const void *bytes, size_t size);
/* Copies the bytes and sums them in one pass. */
uint64_t checksum_copy(void *restrict to, const void *restrict from, size_t size);

static inline be16_t checksum_fold(uint64_t sum)
{
	uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);

	return (be16_t)((half + (half << 16 | half >> 16)) >> 16);
}

/* What goes in a checksum field that was 0 in the sum. It is 0 if the field was already right. */
static inline be16_t checksum_finish(uint64_t sum)
{
	return (be16_t)~checksum_fold(sum);
}
