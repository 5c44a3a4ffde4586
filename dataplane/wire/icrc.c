#include <isa-l/crc.h>
#include <string.h>

#include "dataplane/base/compiler.h"
#include "dataplane/wire/crc.h"
#include "dataplane/wire/fold.h"
#include "dataplane/wire/headers.h"

#define ICRC_POLYNOMIAL UINT32_C(0xedb88320) /* zlib's, reflected */

enum {
	/* The byte of the BTH that holds FECN and BECN, which the ICRC takes as all ones. */
	BTH_VARIANT_BYTE = 4,
	LOCAL_VARIANT_BYTE = sizeof(struct ib_lrh) + BTH_VARIANT_BYTE,
};

/*
 * A CRC is linear, so setting bits of a message has the same effect as some change to its seed.
 * This table holds that change for each value of a local packet's variant byte. It lets one pass
 * over the untouched, possibly shared, bytes give the ICRC.
 */
static uint32_t icrc_seed_for_variant_byte[256];
static struct folding folding;

static uint32_t icrc_rewind(uint32_t remainder, unsigned bits)
{
	while (bits--)
		remainder =
			remainder >> 31 ? (remainder ^ ICRC_POLYNOMIAL) << 1 | 1 : remainder << 1;
	return remainder;
}

__attribute__((constructor)) static void fill_table(void)
{
	folding = folding_for(ICRC_POLYNOMIAL, 32);
	for (unsigned byte = 0; byte < 256; byte++)
		icrc_seed_for_variant_byte[byte] = icrc_rewind(byte ^ 0xff, 8 * LOCAL_VARIANT_BYTE);
}

/* ISA-L multiplies 128 or 512 bits at a time, which halves the speed of a CPU that can do 256. */
uint32_t icrc_extend(uint32_t crc, const uint8_t *bytes, size_t size)
{
	if (size < 2 * FOLD_SIZE_MIN || folding.vector_bits != 256)
		return crc32_gzip_refl(crc, bytes, size);

	uint8_t shorter[2 * FOLD_BLOCK];
	size_t folded = fold(&folding, ~crc, bytes, size, shorter);

	memcpy(shorter + FOLD_BLOCK, bytes + folded, size - folded);
	return crc32_gzip_refl(UINT32_MAX, shorter, FOLD_BLOCK + size - folded);
}

/* With a GRH, the whole LRH, the traffic class, the flow label and the hop limit count as ones. */
static uint32_t icrc_global(const uint8_t *packet, size_t covered)
{
	struct {
		struct ib_lrh lrh;
		struct ib_grh grh;
		uint8_t bth[sizeof(struct ib_bth)];
	} WIRE masked;

	memcpy(&masked, packet, sizeof(masked));
	memset(&masked.lrh, 0xff, sizeof(masked.lrh));
	masked.grh.ver_tclass_flow |= htobe32(0x0fffffff);
	masked.grh.hop_limit = 0xff;
	masked.bth[BTH_VARIANT_BYTE] = 0xff;
	return icrc_extend(icrc_extend(0, (const uint8_t *)&masked, sizeof(masked)),
			   packet + sizeof(masked), covered - sizeof(masked));
}

static uint32_t icrc_compute(const uint8_t *packet, size_t covered)
{
	if (unlikely(lrh_next((const struct ib_lrh *)packet) == IB_LNH_GLOBAL))
		return icrc_global(packet, covered);

	/* Of the LRH only the VL counts as ones, and the seed lines up with that first byte. */
	uint32_t seed =
		icrc_seed_for_variant_byte[packet[LOCAL_VARIANT_BYTE]] ^ (~packet[0] & 0xf0);

	return icrc_extend(seed, packet, covered);
}

void icrc_write(uint8_t *packet, size_t size)
{
	size_t covered = size - IB_TRAILER_SIZE;
	uint32_t icrc = htole32(icrc_compute(packet, covered));

	memcpy(packet + covered, &icrc, sizeof(icrc));
}

bool icrc_is_valid(const uint8_t *packet, size_t size)
{
	size_t covered = size - IB_TRAILER_SIZE;
	uint32_t icrc = htole32(icrc_compute(packet, covered));

	return memcmp(packet + covered, &icrc, sizeof(icrc)) == 0;
}
