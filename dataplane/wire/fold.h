/*
 * Shortens a message by carry-less multiplication, and leaves its CRC as it is. It serves any
 * reflected CRC of up to 32 bits, in which the lowest bit is the highest power of x.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	FOLD_BLOCK = 64,
	/* Anything shorter is not worth it. */
	FOLD_SIZE_MIN = 4 * FOLD_BLOCK,
};

struct folding {
	/* What moves each half of a 128-bit lane on by one block. */
	uint64_t factors[2];
	/* Of the widest multiplication that this CPU has; with 0, fold() must not be called. */
	unsigned vector_bits;
};

/* A bit at a time, so it is for tables and factors. */
uint32_t crc_times_x_to_the(unsigned power, uint32_t remainder, uint32_t polynomial);

struct folding folding_for(uint32_t polynomial, unsigned crc_bits);

/*
 * Folds the whole blocks of a message, with the CRC's first remainder, into one. A CRC that starts
 * from 0 on that block may go on with the rest of the message. Returns how many bytes it took.
 */
size_t fold(const struct folding *folding, uint32_t remainder, const uint8_t *bytes, size_t size,
	    uint8_t block[FOLD_BLOCK]);
