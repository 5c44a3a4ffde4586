/* A set of one node's ports. Management packets carry it as a struct ib_port_mask. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	PORT_MASK_WORDS = 4
};

/* Zeroed, it is empty. */
struct port_mask {
	uint64_t words[PORT_MASK_WORDS];
};

static inline bool port_mask_has(const struct port_mask *mask, unsigned port)
{
	return mask->words[port / 64] >> port % 64 & 1;
}

static inline bool port_mask_is_empty(const struct port_mask *mask)
{
	return !(mask->words[0] | mask->words[1] | mask->words[2] | mask->words[3]);
}

static inline void port_mask_add(struct port_mask *mask, unsigned port)
{
	mask->words[port / 64] |= UINT64_C(1) << port % 64;
}

static inline void port_mask_join(struct port_mask *mask, const struct port_mask *more)
{
	for (unsigned i = 0; i < PORT_MASK_WORDS; i++)
		mask->words[i] |= more->words[i];
}

/* The 16 ports from `first_port`, a multiple of 16: one position of a multicast table. */
static inline uint16_t port_mask_position(const struct port_mask *mask, unsigned first_port)
{
	return (uint16_t)(mask->words[first_port / 64] >> first_port % 64);
}
