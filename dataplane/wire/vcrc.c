/* No library has this polynomial. Captures need it for every packet, so it has to be fast. */
#include <string.h>

#include "dataplane/wire/crc.h"
#include "dataplane/wire/headers.h"

/* Everything here is reflected: the lowest bit is the highest power of x. */
enum {
	POLYNOMIAL = 0xd008, /* 0x100b */
	SEED = 0xffff,
	STRIDE = 8,
};

/* table[n][b] is the remainder of byte b followed by n zero bytes. */
static uint16_t table[STRIDE][256];

static unsigned times_x_to_the(unsigned power, unsigned remainder)
{
	while (power--)
		remainder = remainder >> 1 ^ (remainder & 1 ? POLYNOMIAL : 0);
	return remainder;
}

__attribute__((constructor)) static void fill_table(void)
{
	for (unsigned byte = 0; byte < 256; byte++)
		for (unsigned zeros = 0; zeros < STRIDE; zeros++)
			table[zeros][byte] =
				(uint16_t)times_x_to_the(8, zeros ? table[zeros - 1][byte] : byte);
}

static unsigned divide(unsigned remainder, const uint8_t *bytes, size_t size)
{
	for (; size >= STRIDE; bytes += STRIDE, size -= STRIDE)
		remainder = table[7][bytes[0] ^ (remainder & 0xff)] ^
			    table[6][bytes[1] ^ remainder >> 8] ^ table[5][bytes[2]] ^
			    table[4][bytes[3]] ^ table[3][bytes[4]] ^ table[2][bytes[5]] ^
			    table[1][bytes[6]] ^ table[0][bytes[7]];
	for (; size; bytes++, size--)
		remainder = remainder >> 8 ^ table[0][(remainder ^ *bytes) & 0xff];
	return remainder;
}

#ifdef __x86_64__
#include <immintrin.h>

enum {
	LANES = 4,
	BLOCK = LANES * sizeof(__m128i),
};

/* What moves each half of a lane on by one block. A reflected product gains one power by itself. */
static uint64_t factors[2];

__attribute__((constructor)) static void find_factors(void)
{
	factors[0] = (uint64_t)times_x_to_the(8 * BLOCK + 64 - 1, 0x8000) << 48;
	factors[1] = (uint64_t)times_x_to_the(8 * BLOCK - 1, 0x8000) << 48;
}

/* Carry-less multiplication folds each block into the next, and leaves the remainder as it is. */
__attribute__((target("pclmul"))) static unsigned fold_and_divide(const uint8_t *bytes, size_t size)
{
	const __m128i by = _mm_loadu_si128((const __m128i_u *)factors);
	__m128i lanes[LANES];

	memcpy(lanes, bytes, BLOCK);
	lanes[0] ^= _mm_cvtsi32_si128(SEED);
	for (bytes += BLOCK, size -= BLOCK; size >= BLOCK; bytes += BLOCK, size -= BLOCK) {
#pragma GCC unroll 4
		for (unsigned i = 0; i < LANES; i++)
			lanes[i] = _mm_clmulepi64_si128(lanes[i], by, 0x00) ^
				   _mm_clmulepi64_si128(lanes[i], by, 0x11) ^
				   _mm_loadu_si128((const __m128i_u *)bytes + i);
	}
	return divide(divide(0, (const uint8_t *)lanes, BLOCK), bytes, size);
}
#endif

static uint16_t vcrc_compute(const uint8_t *bytes, size_t size)
{
#ifdef __x86_64__
	if (size >= 2 * BLOCK && __builtin_cpu_supports("pclmul"))
		return (uint16_t)~fold_and_divide(bytes, size);
#endif
	return (uint16_t)~divide(SEED, bytes, size);
}

void vcrc_write(uint8_t *packet, size_t size)
{
	uint16_t vcrc = htole16(vcrc_compute(packet, size - IB_VCRC_SIZE));

	memcpy(packet + size - IB_VCRC_SIZE, &vcrc, sizeof(vcrc));
}

bool vcrc_is_valid(const uint8_t *packet, size_t size)
{
	uint16_t vcrc = htole16(vcrc_compute(packet, size - IB_VCRC_SIZE));

	return memcmp(packet + size - IB_VCRC_SIZE, &vcrc, sizeof(vcrc)) == 0;
}
