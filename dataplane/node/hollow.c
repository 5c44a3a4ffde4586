#include "dataplane/node/hollow.h"

#include <glib.h>

#include "dataplane/base/rng.h"
#include "dataplane/wire/crc.h"
#include "dataplane/wire/ethernet.h"
#include "dataplane/wire/opcode.h"
#include "dataplane/wire/rocev2.h"

static uint64_t noise_word(uint64_t index)
{
	return htole64(rng_next(&(struct rng){ index }));
}

void hollow_noise(uint8_t *bytes, size_t size, uint64_t seed)
{
	while (size) {
		uint64_t word = noise_word(seed / sizeof(word));
		size_t skipped = seed % sizeof(word);
		size_t part = MIN(size, sizeof(word) - skipped);

		if (part == sizeof(word))
			memcpy(bytes, &word, sizeof(word));
		else
			memcpy(bytes, (const uint8_t *)&word + skipped, part);
		bytes += part;
		seed += part;
		size -= part;
	}
}

void hollow_fill(uint8_t *whole, const struct pkt *pkt)
{
	bool is_frame = ethernet_is_frame(pkt->bytes);
	size_t bth_offset =
		is_frame ? ethernet_udp_payload_offset(pkt->bytes) : sizeof(struct ib_lrh);
	const struct ib_bth *bth = (const struct ib_bth *)(pkt->bytes + bth_offset);
	size_t headers_size = bth_offset + sizeof(*bth) + opcode_info[bth->opcode].extensions_size;
	size_t trailer_size = bth_pad(bth) + IB_ICRC_SIZE + (is_frame ? 0 : IB_VCRC_SIZE);
	uint64_t seed;

	assert(pkt_is_hollow(pkt) &&
	       headers_size + sizeof(seed) <= (is_frame ? PKT_HOLLOW_FRAME_SIZE : PKT_HOLLOW_SIZE));
	memcpy(whole, pkt->bytes, headers_size);
	memcpy(&seed, pkt->bytes + headers_size, sizeof(seed));
	hollow_noise(whole + headers_size, pkt->size - headers_size - trailer_size, seed);
	memset(whole + pkt->size - trailer_size, 0, trailer_size);
	if (is_frame)
		rocev2_icrc_write(whole + ETH_HLEN, pkt->size - ETH_HLEN);
	else
		icrc_write(whole, pkt->size);
}
