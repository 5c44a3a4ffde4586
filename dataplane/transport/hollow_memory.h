/*
 * An address space with no bytes behind it: it reads as noise, and forgets what is written to it.
 * Make it a protection domain's `memory`, and open regions at any addresses. Keys, lengths and
 * completions work as ever. Where the driver allows, what is sent from it is hollow packets.
 */
#pragma once

#include "dataplane/transport/memory.h"

struct hollow_memory {
	struct memory memory;
	uint64_t seed; /* of the noise at address 0; see node/hollow.h */
};

extern const struct memory_ops hollow_memory_ops;

/* It needs no clearing. Spaces with different `number`s hold different noise. */
void hollow_memory_init(struct hollow_memory *hollow, uint64_t number);

static inline bool memory_is_hollow(const struct memory *memory)
{
	return memory->ops == &hollow_memory_ops;
}

static inline uint64_t hollow_memory_seed(const struct memory *memory, uint64_t address)
{
	return owner_of(memory, const struct hollow_memory, memory)->seed + address;
}
