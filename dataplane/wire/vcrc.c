/* No library has this polynomial. Captures need it for every packet, so it has to be fast. */
#include <string.h>

#include "dataplane/wire/crc.h"
#include "dataplane/wire/fold.h"
#include "dataplane/wire/headers.h"

/* Everything here is reflected: the lowest bit is the highest power of x. */
enum {
	POLYNOMIAL = 0xd008, /* 0x100b */
	SEED = 0xffff,
	STRIDE = 8,
};

/* table[n][b] is the remainder of byte b followed by n zero bytes. */
static uint16_t table[STRIDE][256];
static struct folding folding;

__attribute__((constructor)) static void fill_table(void)
{
	folding = folding_for(POLYNOMIAL, 16);
	for (unsigned byte = 0; byte < 256; byte++)
		for (unsigned zeros = 0; zeros < STRIDE; zeros++)
			table[zeros][byte] = (uint16_t)crc_times_x_to_the(
				8, zeros ? table[zeros - 1][byte] : byte, POLYNOMIAL);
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

static uint16_t vcrc_compute(const uint8_t *bytes, size_t size)
{
	if (size < FOLD_SIZE_MIN || !folding.vector_bits)
		return (uint16_t)~divide(SEED, bytes, size);

	uint8_t block[FOLD_BLOCK];
	size_t folded = fold(&folding, SEED, bytes, size, block);

	return (uint16_t)~divide(divide(0, block, sizeof(block)), bytes + folded, size - folded);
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
