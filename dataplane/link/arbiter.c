#include "dataplane/link/arbiter.h"

#include <stdbool.h>

#include "dataplane/wire/flow_control.h"

enum {
	DEFAULT_WEIGHT = 64,
	HIGH_LIMIT_UNIT_BLOCKS = 4096 / FLOW_BLOCK_SIZE,
};

void arbiter_init(struct arbiter *arbiter, unsigned vl_count)
{
	*arbiter = (struct arbiter){ 0 };
	for (unsigned vl = 0; vl < vl_count; vl++)
		arbiter->low.entries[vl] = (struct arbiter_entry){ (uint8_t)vl, DEFAULT_WEIGHT };
}

static bool entry_is_ready(const struct arbiter_entry *entry, unsigned ready_vls)
{
	return entry->weight && ready_vls & 1u << entry->vl;
}

/* An entry keeps its turn while it has any weight left, so it may overdraw by a packet. */
static int table_pick(struct arbiter_table *table, unsigned ready_vls, const unsigned *head_blocks)
{
	for (unsigned step = table->blocks_left > 0 ? 0 : 1; step <= ARBITER_ENTRIES; step++) {
		unsigned index = (table->current + step) % ARBITER_ENTRIES;
		const struct arbiter_entry *entry = &table->entries[index];

		if (!entry_is_ready(entry, ready_vls))
			continue;
		if (step) {
			table->current = index;
			table->blocks_left = entry->weight;
		}
		table->blocks_left -= (int)head_blocks[entry->vl];
		return entry->vl;
	}
	return -1;
}

/* A limit of 0 still lets one packet through. */
static bool high_limit_is_reached(const struct arbiter *arbiter)
{
	return arbiter->high_limit != ARBITER_NO_HIGH_LIMIT &&
	       arbiter->high_blocks > arbiter->high_limit * (unsigned)HIGH_LIMIT_UNIT_BLOCKS;
}

unsigned arbiter_pick(struct arbiter *arbiter, unsigned ready_vls, const unsigned *head_blocks)
{
	int vl;

	if (high_limit_is_reached(arbiter)) {
		arbiter->high_blocks = 0;
		vl = table_pick(&arbiter->low, ready_vls, head_blocks);
		if (vl >= 0)
			return (unsigned)vl;
	}
	vl = table_pick(&arbiter->high, ready_vls, head_blocks);
	if (vl >= 0) {
		arbiter->high_blocks += head_blocks[vl];
		return (unsigned)vl;
	}
	arbiter->high_blocks = 0;
	vl = table_pick(&arbiter->low, ready_vls, head_blocks);
	return (unsigned)(vl >= 0 ? vl : __builtin_ctz(ready_vls));
}
