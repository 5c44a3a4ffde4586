/*
 * Hollow packets, which let 10,000 ports send at once. Such a packet has its true size, but its
 * buffer holds only its headers and a seed. Its payload is the noise that the seed stands for.
 */
#pragma once

#include "dataplane/node/pkt.h"
#include "dataplane/wire/headers.h"

/* Writes noise. The noise of `seed` + n is that of `seed`, from its nth byte on. */
void hollow_noise(uint8_t *bytes, size_t size, uint64_t seed);

/* The seed lies where the payload would start. */
static inline void hollow_set_seed(uint8_t *payload, uint64_t seed)
{
	memcpy(payload, &seed, sizeof(seed));
}

/* Writes out a hollow packet's `size` bytes, with their ICRC. The VCRC is left as zeros. */
void hollow_fill(uint8_t *whole, const struct pkt *pkt);
