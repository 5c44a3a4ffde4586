/* Adaptive routing: the groups of ports that a switch may choose from, and how it chooses. */
#pragma once

#include "dataplane/switch/switch.h"
#include "dataplane/wire/adaptive.h"

struct port_group {
	uint8_t count;
	uint8_t ports[]; /* rising */
};

/* A switch has none until its manager sets a group. */
struct adaptive {
	struct port_group *groups[ADAPTIVE_GROUP_COUNT]; /* NULL if empty */
	struct adaptive_lid {
		uint8_t group;
		uint8_t turn; /* the place in the group that is tried first */
	} * lids;
	unsigned lid_count;
};

void adaptive_free(struct adaptive *adaptive);

/* Ports that the switch does not have are left out. */
void adaptive_set_group(struct ib_switch *sw, uint8_t number, const struct ib_port_mask *ports);
struct ib_port_mask adaptive_group_mask(const struct ib_switch *sw, uint8_t number);
/* NULL `numbers` leave those LIDs with no group. */
void adaptive_set_lids(struct ib_switch *sw, uint16_t first_lid, const uint8_t *numbers,
		       unsigned count);

static inline uint8_t adaptive_number_of(const struct ib_switch *sw, uint16_t lid)
{
	return sw->adaptive && lid < sw->adaptive->lid_count ? sw->adaptive->lids[lid].group
							     : ADAPTIVE_NO_GROUP;
}

/* NULL if the LID has only its static route. */
static inline const struct port_group *adaptive_group_of(const struct ib_switch *sw, uint16_t lid)
{
	return sw->adaptive ? sw->adaptive->groups[adaptive_number_of(sw, lid)] : NULL;
}

/*
 * For a packet whose DLID has a group.
 * `route` is the static one, which it keeps if no port will do.
 */
struct hop adaptive_choose(struct ib_switch *sw, const struct port *input, const struct pkt *pkt,
			   struct hop route);
