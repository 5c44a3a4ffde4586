/* Installing adaptive routing. Groups keep their numbers, so that a new route changes little. */
#include "control/routing/groups.h"
#include "control/sm/internal.h"

/* From the numbers of one switch's groups in the plan to those in the switch. */
struct renumbering {
	const struct route_groups *groups;
	uint32_t sw;
	unsigned count;
	uint8_t numbers[ADAPTIVE_GROUP_COUNT]; /* ADAPTIVE_NO_GROUP until one is chosen */
	bool is_taken[ADAPTIVE_GROUP_COUNT];
};

static struct ib_port_mask *held_mask(const struct sm_node *node, unsigned number)
{
	return &g_array_index(node->groups, struct ib_port_mask, number);
}

static bool masks_equal(const struct ib_port_mask *a, const struct ib_port_mask *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static void offer(struct renumbering *map, unsigned planned, unsigned held)
{
	if (!planned || !held || map->numbers[planned] || map->is_taken[held])
		return;
	map->numbers[planned] = (uint8_t)held;
	map->is_taken[held] = true;
}

/* A group takes the number of one with its ports, or else of one with its LIDs, or else any. */
static void renumber(struct renumbering *map, const struct sm_node *node)
{
	const uint8_t *planned = route_group_numbers(map->groups, map->sw);

	for (unsigned number = 1; number < map->count; number++)
		for (unsigned held = 1; held < node->groups->len; held++)
			if (masks_equal(held_mask(node, held),
					route_group_mask(map->groups, map->sw, (uint8_t)number)))
				offer(map, number, held);
	for (unsigned lid = 0; lid < MIN(map->groups->size, node->group_numbers->len); lid++)
		offer(map, planned[lid], node->group_numbers->data[lid]);
	for (unsigned number = 1, held = 1; number < map->count; number++)
		while (!map->numbers[number])
			offer(map, number, held++);
}

static void set_groups(struct sm *sm, struct sm_node *node, const struct renumbering *map)
{
	bool is_stale[ADAPTIVE_GROUP_COUNT / ADAPTIVE_GROUP_BLOCK] = { 0 };

	for (unsigned number = 1; number < map->count; number++) {
		const struct ib_port_mask *mask =
			route_group_mask(map->groups, map->sw, (uint8_t)number);
		unsigned held = map->numbers[number], block = held / ADAPTIVE_GROUP_BLOCK;

		if (held >= node->groups->len)
			g_array_set_size(node->groups, (block + 1) * ADAPTIVE_GROUP_BLOCK);
		is_stale[block] |= !masks_equal(held_mask(node, held), mask);
		*held_mask(node, held) = *mask;
	}
	for (unsigned block = 0; block < G_N_ELEMENTS(is_stale); block++)
		if (is_stale[block])
			sm_set(sm, &node->ports[0], ADAPTIVE_ATTR_GROUPS, block,
			       held_mask(node, block * ADAPTIVE_GROUP_BLOCK),
			       sizeof(struct adaptive_group_block), NULL);
}

static void set_numbers(struct sm *sm, struct sm_node *node, const struct renumbering *map)
{
	const uint8_t *planned = route_group_numbers(map->groups, map->sw);

	for (unsigned lid = 0; lid < map->groups->size; lid += SMP_LFT_BLOCK) {
		uint8_t *held = &node->group_numbers->data[lid], wanted[SMP_LFT_BLOCK];

		for (unsigned i = 0; i < SMP_LFT_BLOCK; i++)
			wanted[i] = map->numbers[planned[lid + i]];
		if (!memcmp(held, wanted, SMP_LFT_BLOCK))
			continue;
		memcpy(held, wanted, SMP_LFT_BLOCK);
		sm_set(sm, &node->ports[0], ADAPTIVE_ATTR_LIDS, lid / SMP_LFT_BLOCK, wanted,
		       SMP_LFT_BLOCK, NULL);
	}
}

void sm_forget_groups(struct sm_node *node, unsigned first_lid)
{
	g_byte_array_set_size(node->group_numbers,
			      MAX(node->group_numbers->len, first_lid + SMP_LFT_BLOCK));
	memset(&node->group_numbers->data[first_lid], ADAPTIVE_NO_GROUP, SMP_LFT_BLOCK);
}

void sm_set_adaptive(struct sm *sm)
{
	const struct route_groups *groups = sm->subnet->plan->tables->groups;
	const GPtrArray *ends = sm->subnet->end_ports;
	const struct adaptive_info info = { .is_enabled = true };

	if (!groups)
		return;
	for (uint32_t sw = 0; sw < groups->switch_count; sw++) {
		struct sm_node *node = sm_routed_switch(sm->subnet, sw);
		struct renumbering map = { .groups = groups,
					   .sw = sw,
					   .count = groups->masks[sw]->len };

		renumber(&map, node);
		set_groups(sm, node, &map);
		set_numbers(sm, node, &map);
	}
	for (unsigned i = 0; i < sm_adapter_port_count(sm->subnet); i++)
		if (sm_port_needs_policy(ends->pdata[i]))
			sm_set(sm, ends->pdata[i], ADAPTIVE_ATTR_INFO, 0, &info, sizeof(info),
			       NULL);
}
