/* For adaptive routing: the group of ports by which each switch may send to each LID. */
#pragma once

#include "control/routing/choices.h"
#include "dataplane/wire/adaptive.h"

typedef struct route_groups {
	uint32_t switch_count;
	uint32_t size;	  /* of each switch's `numbers`, as in its table */
	GArray **masks;	  /* by switch: struct ib_port_mask, by number; the first is empty */
	uint8_t *numbers; /* see route_group_numbers() */
} route_groups;

/* No LID has a group yet. */
struct route_groups *route_groups_new(uint32_t switch_count, uint32_t size);
void route_groups_free(struct route_groups *groups);

/* The group numbers of switch `sw`, by LID. */
static inline uint8_t *route_group_numbers(const struct route_groups *groups, uint32_t sw)
{
	return &groups->numbers[(size_t)sw * groups->size];
}

static inline const struct ib_port_mask *route_group_mask(const struct route_groups *groups,
							  uint32_t sw, uint8_t number)
{
	return &g_array_index(groups->masks[sw], struct ib_port_mask, number);
}

/* Makes the group if it is new. ADAPTIVE_NO_GROUP if the switch has no room for another. */
uint8_t route_groups_number(struct route_groups *groups, uint32_t sw,
			    const struct ib_port_mask *mask);

/* Wherever a switch has several choices, they become its group for the target's end ports. */
void route_groups_add_target(struct route_groups *groups, const struct route_choices *choices);
