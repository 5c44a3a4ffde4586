/* Which data VL sends next: two weighted round-robin tables, one of them with priority. */
#pragma once

#include <stdint.h>

enum {
	ARBITER_ENTRIES = 16,
	ARBITER_NO_HIGH_LIMIT = 255,
};

struct arbiter_table {
	struct arbiter_entry {
		uint8_t vl;
		uint8_t weight; /* in blocks; 0 skips the entry */
	} entries[ARBITER_ENTRIES];
	unsigned current;
	int blocks_left;
};

struct arbiter {
	struct arbiter_table high, low;
	/* How much the high table may send, in units of 4 KiB, before the low one gets a turn. */
	uint8_t high_limit;
	unsigned high_blocks;
};

/* Every VL in the low table, with equal weights. */
void arbiter_init(struct arbiter *arbiter, unsigned vl_count);

/*
 * Picks one of `ready_vls`, a set that is not empty, and charges it `head_blocks[vl]`. A VL that
 * is in neither table is served only when no other is ready.
 */
unsigned arbiter_pick(struct arbiter *arbiter, unsigned ready_vls, const unsigned *head_blocks);
