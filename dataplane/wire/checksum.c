#include "dataplane/wire/checksum.h"

#include <string.h>

/* On x86-64 the loader picks a clone for the processor. Every arm64 has 16-byte vectors. */
#ifdef __x86_64__
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#define LANES 4
#else
#define FOR_EACH_PROCESSOR
#define LANES 2
#endif

typedef uint64_t lanes_t __attribute__((vector_size(LANES * 8), aligned(1), may_alias));

/*
 * Vectors have no carry flag. So each lane sums whole words, and lets them wrap, and beside that
 * their high halves; the sum of the low halves is the difference.
 */
static inline __attribute__((always_inline)) uint64_t
sum_vectors(uint8_t *restrict to, const uint8_t *restrict from, size_t size, bool copies)
{
	lanes_t whole = { 0 }, high = { 0 };
	uint64_t sum = 0;

#pragma GCC unroll 4
	for (size_t at = 0; at < size; at += sizeof(lanes_t)) {
		lanes_t words = *(const lanes_t *)(from + at);

		if (copies)
			*(lanes_t *)(to + at) = words;
		whole += words;
		high += words >> 32;
	}
	whole += high - (high << 32);
	for (unsigned lane = 0; lane < LANES; lane++)
		sum += whole[lane];
	return sum;
}

static inline uint64_t sum_tail(const uint8_t *bytes, size_t size)
{
	uint64_t sum = 0;
	uint32_t word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		sum += word;
	}
	for (size_t i = 0; i < size; i++)
		sum += htobe16((uint16_t)(i % 2 ? bytes[i] : bytes[i] << 8));
	return sum;
}

FOR_EACH_PROCESSOR static uint64_t sum_only(const uint8_t *bytes, size_t size)
{
	size_t body = size - size % sizeof(lanes_t);

	return sum_vectors(NULL, bytes, body, false) + sum_tail(bytes + body, size - body);
}

FOR_EACH_PROCESSOR static uint64_t sum_and_copy(uint8_t *restrict to, const uint8_t *restrict from,
						size_t size)
{
	size_t body = size - size % sizeof(lanes_t);

	memcpy(to + body, from + body, size - body);
	return sum_vectors(to, from, body, true) + sum_tail(from + body, size - body);
}

uint64_t checksum_sum(const void *bytes, size_t size)
{
	return size < 2 * sizeof(lanes_t) ? sum_tail(bytes, size) : sum_only(bytes, size);
}

uint64_t checksum_copy(void *restrict to, const void *restrict from, size_t size)
{
	return sum_and_copy(to, from, size);
}
