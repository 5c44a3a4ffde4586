/*
 * How a process learns which of its cables need it. Ringing sets a bit in shared memory, and costs
 * a system call, a write to the owner's eventfd, only if the owner is asleep.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct doorbell {
	atomic_bool asleep;
	unsigned word_count;
	_Atomic uint64_t slots[];
};

static inline size_t doorbell_size(unsigned slot_count)
{
	return sizeof(struct doorbell) + (slot_count + 63) / 64 * sizeof(uint64_t);
}

static inline void doorbell_init(struct doorbell *bell, unsigned slot_count)
{
	atomic_init(&bell->asleep, false);
	bell->word_count = (slot_count + 63) / 64;
	for (unsigned word = 0; word < bell->word_count; word++)
		atomic_init(&bell->slots[word], 0);
}

/* Returns true to the one caller that must wake the owner. */
static inline bool doorbell_ring(struct doorbell *bell, unsigned slot)
{
	atomic_fetch_or(&bell->slots[slot / 64], UINT64_C(1) << slot % 64);
	return atomic_load(&bell->asleep) && atomic_exchange(&bell->asleep, false);
}

/* For the owner: takes the slots of one word that have been rung. */
static inline uint64_t doorbell_take(struct doorbell *bell, unsigned word)
{
	if (!atomic_load_explicit(&bell->slots[word], memory_order_relaxed))
		return 0;
	return atomic_exchange(&bell->slots[word], 0);
}

static inline bool doorbell_is_rung(const struct doorbell *bell)
{
	for (unsigned word = 0; word < bell->word_count; word++)
		if (atomic_load(&bell->slots[word]))
			return true;
	return false;
}

static inline void doorbell_wake_up(struct doorbell *bell)
{
	atomic_store_explicit(&bell->asleep, false, memory_order_relaxed);
}

/*
 * False if a slot has been rung, and the owner must not sleep. Each side writes before it reads
 * the other's word, so at least one sees the other, and no ring is missed.
 */
static inline bool doorbell_fall_asleep(struct doorbell *bell)
{
	atomic_store(&bell->asleep, true);
	if (!doorbell_is_rung(bell))
		return true;
	doorbell_wake_up(bell);
	return false;
}
