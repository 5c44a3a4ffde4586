#include "dataplane/wire/fold.h"

#include <stdlib.h>
#include <string.h>

uint32_t crc_times_x_to_the(unsigned power, uint32_t remainder, uint32_t polynomial)
{
	while (power--)
		remainder = remainder >> 1 ^ (remainder & 1 ? polynomial : 0);
	return remainder;
}

static uint64_t x_to_the(unsigned power, uint32_t polynomial, unsigned crc_bits)
{
	uint32_t one = UINT32_C(1) << (crc_bits - 1);

	return (uint64_t)crc_times_x_to_the(power, one, polynomial) << (64 - crc_bits);
}

#ifdef __x86_64__
#include <immintrin.h>

static unsigned widest_multiplication(void)
{
	/* A constructor may be the caller. */
	__builtin_cpu_init();
	if (!__builtin_cpu_supports("vpclmulqdq") || !__builtin_cpu_supports("avx2"))
		return __builtin_cpu_supports("pclmul") ? 128 : 0;
	return __builtin_cpu_supports("avx512f") ? 512 : 256;
}

__attribute__((target("pclmul"))) static void
fold_by_128(__m128i by, __m128i first, const uint8_t *bytes, const uint8_t *end, uint8_t *block)
{
	__m128i lanes[4];

	memcpy(lanes, bytes, FOLD_BLOCK);
	lanes[0] ^= first;
	for (bytes += FOLD_BLOCK; bytes < end; bytes += FOLD_BLOCK) {
#pragma GCC unroll 4
		for (unsigned i = 0; i < 4; i++)
			lanes[i] = _mm_clmulepi64_si128(lanes[i], by, 0x00) ^
				   _mm_clmulepi64_si128(lanes[i], by, 0x11) ^
				   _mm_loadu_si128((const __m128i_u *)bytes + i);
	}
	memcpy(block, lanes, FOLD_BLOCK);
}

__attribute__((target("avx2,vpclmulqdq"))) static void
fold_by_256(__m128i half, __m128i first, const uint8_t *bytes, const uint8_t *end, uint8_t *block)
{
	const __m256i by = _mm256_broadcastsi128_si256(half);
	const __m256i_u *next = (const __m256i_u *)bytes;
	__m256i low = next[0] ^ _mm256_zextsi128_si256(first), high = next[1];

	for (next += 2; (const uint8_t *)next < end; next += 2) {
		low = _mm256_clmulepi64_epi128(low, by, 0x00) ^ next[0] ^
		      _mm256_clmulepi64_epi128(low, by, 0x11);
		high = _mm256_clmulepi64_epi128(high, by, 0x00) ^ next[1] ^
		       _mm256_clmulepi64_epi128(high, by, 0x11);
	}
	_mm256_storeu_si256((__m256i_u *)block, low);
	_mm256_storeu_si256((__m256i_u *)block + 1, high);
}

size_t fold(const struct folding *folding, uint32_t remainder, const uint8_t *bytes, size_t size,
	    uint8_t block[FOLD_BLOCK])
{
	size_t whole = size - size % FOLD_BLOCK;

	(folding->vector_bits >= 256 ? fold_by_256 : fold_by_128)(
		_mm_loadu_si128((const __m128i_u *)folding->factors),
		_mm_cvtsi32_si128((int)remainder), bytes, bytes + whole, block);
	return whole;
}
#else
static unsigned widest_multiplication(void)
{
	return 0;
}

size_t fold(const struct folding *folding, uint32_t remainder, const uint8_t *bytes, size_t size,
	    uint8_t block[FOLD_BLOCK])
{
	abort();
}
#endif

/* A reflected product gains one power of x by itself. */
struct folding folding_for(uint32_t polynomial, unsigned crc_bits)
{
	return (struct folding){
		.factors = { x_to_the(8 * FOLD_BLOCK + 64 - 1, polynomial, crc_bits),
			     x_to_the(8 * FOLD_BLOCK - 1, polynomial, crc_bits) },
		.vector_bits = widest_multiplication(),
	};
}
