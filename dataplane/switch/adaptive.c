#include "dataplane/switch/adaptive.h"

#include "dataplane/switch/relay.h"

enum {
	/* Backlogs that differ by no more than this count as equal. */
	SLACK_BLOCKS = 256
};

static struct adaptive *tables_of(struct ib_switch *sw)
{
	if (!sw->adaptive)
		sw->adaptive = g_new0(struct adaptive, 1);
	return sw->adaptive;
}

void adaptive_free(struct adaptive *adaptive)
{
	if (!adaptive)
		return;
	for (unsigned number = 0; number < ADAPTIVE_GROUP_COUNT; number++)
		g_free(adaptive->groups[number]);
	g_free(adaptive->lids);
	g_free(adaptive);
}

void adaptive_set_group(struct ib_switch *sw, uint8_t number, const struct ib_port_mask *ports)
{
	struct port_group **place = &tables_of(sw)->groups[number];
	struct port_group *group = g_malloc0(sizeof(*group) + sw->node.identity.port_count);

	node_foreach_port(port, &sw->node)
		if (number != ADAPTIVE_NO_GROUP && ib_port_mask_has(ports, port->number))
			group->ports[group->count++] = port->number;
	if (!group->count)
		g_clear_pointer(&group, g_free);
	g_free(*place);
	*place = group;
}

struct ib_port_mask adaptive_group_mask(const struct ib_switch *sw, uint8_t number)
{
	const struct port_group *group = sw->adaptive ? sw->adaptive->groups[number] : NULL;
	struct ib_port_mask mask = { 0 };

	for (unsigned i = 0; group && i < group->count; i++)
		ib_port_mask_add(&mask, group->ports[i]);
	return mask;
}

/* LIDs start their turns at different places, so that first packets do not meet. */
static void grow(struct adaptive *adaptive, unsigned lid_count)
{
	adaptive->lids = g_renew(struct adaptive_lid, adaptive->lids, lid_count);
	for (unsigned lid = adaptive->lid_count; lid < lid_count; lid++)
		adaptive->lids[lid] = (struct adaptive_lid){ .turn = (uint8_t)lid };
	adaptive->lid_count = lid_count;
}

void adaptive_set_lids(struct ib_switch *sw, uint16_t first_lid, const uint8_t *numbers,
		       unsigned count)
{
	if (!numbers && !sw->adaptive)
		return;

	struct adaptive *adaptive = tables_of(sw);

	if (!adaptive->lids || first_lid + count > adaptive->lid_count)
		grow(adaptive, first_lid + count);
	for (unsigned i = 0; i < count; i++)
		adaptive->lids[first_lid + i].group = numbers ? numbers[i] : ADAPTIVE_NO_GROUP;
}

/* What is ahead of a packet: the blocks that wait here, and those that the far end still holds. */
static unsigned backlog_of(const struct port *output, unsigned vl)
{
	const struct lane *lane = &output->lanes[vl];

	return lane->queued_blocks + FLOW_WINDOW_BLOCKS - lane_credit(lane);
}

/*
 * Each destination takes the ports in turn, and skips those that are clearly worse than a later
 * one. Always taking the very best would let each flow settle on one port, and collide further on.
 */
struct hop adaptive_choose(struct ib_switch *sw, const struct port *input, const struct pkt *pkt,
			   struct hop route)
{
	struct adaptive_lid *entry = &sw->adaptive->lids[pkt->dlid];
	const struct port_group *group = sw->adaptive->groups[entry->group];
	unsigned place = entry->turn % group->count, least = UINT_MAX;
	struct hop best = route;

	for (unsigned left = group->count; left && least > SLACK_BLOCKS; left--) {
		const struct port *output = &sw->node.ports[group->ports[place]];
		unsigned backlog = backlog_of(output, route.vl);

		place = place + 1 < group->count ? place + 1 : 0;
		if (backlog + SLACK_BLOCKS >= least || output == input)
			continue;

		struct hop hop = relay_hop_through(input, output, pkt);

		if (!hop.drop) {
			best = hop;
			least = backlog;
			entry->turn = (uint8_t)place;
		}
	}
	return best;
}
