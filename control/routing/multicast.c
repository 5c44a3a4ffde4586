#include "control/routing/multicast.h"

#include "control/routing/trees.h"

struct census {
	uint32_t members;
	uint32_t receivers;
};

struct branch {
	uint8_t port;		   /* to the parent */
	struct route_place parent; /* ROUTE_NOTHING at a root */
	struct census below;	   /* on this switch and those under it */
	struct census all;	   /* under its root */
};

/* Successive MLIDs take different parents, which spreads the groups over the spines. */
static void pick_parents(const struct route_graph *graph, const struct route_trees *trees,
			 uint16_t mlid, struct branch *branches)
{
	for (uint32_t sw = 0; sw < graph->switch_count; sw++) {
		if (trees->port_counts[sw] == 0)
			continue;
		branches[sw].port =
			trees->ports[route_port_id(graph, sw, mlid % trees->port_counts[sw])];
		branches[sw].parent = route_peer(graph, sw, branches[sw].port);
	}
}

static void add_member(const struct route_graph *graph, struct route_member member,
		       struct branch *branches, struct port_mask *masks)
{
	struct route_place at = graph->end_ports[member.end_port].peer;

	if (at.kind != ROUTE_SWITCH)
		return;
	branches[at.index].below.members++;
	if (member.receives) {
		branches[at.index].below.receivers++;
		port_mask_add(&masks[at.index], at.port);
	}
}

static void count_upwards(struct branch *branches, uint32_t sw)
{
	const struct branch *branch = &branches[sw];

	if (branch->parent.kind == ROUTE_NOTHING)
		return;
	branches[branch->parent.index].below.members += branch->below.members;
	branches[branch->parent.index].below.receivers += branch->below.receivers;
}

/* A link is used one way if there is any member behind it and a receiver ahead. */
static void open_link(struct branch *branches, uint32_t sw, struct port_mask *masks)
{
	struct branch *branch = &branches[sw];

	if (branch->parent.kind == ROUTE_NOTHING) {
		branch->all = branch->below;
		return;
	}
	branch->all = branches[branch->parent.index].all;
	if (branch->below.members && branch->all.receivers > branch->below.receivers)
		port_mask_add(&masks[sw], branch->port);
	if (branch->below.receivers && branch->all.members > branch->below.members)
		port_mask_add(&masks[branch->parent.index], branch->parent.port);
}

struct port_mask *route_multicast(const struct route_graph *graph, const struct route_plan *plan,
				  uint16_t mlid, const struct route_member *members,
				  size_t member_count)
{
	if (graph->switch_count == 0)
		return NULL;

	struct port_mask *masks = g_new0(struct port_mask, graph->switch_count);
	g_autofree struct branch *branches = g_new0(struct branch, graph->switch_count);

	pick_parents(graph, plan->trees, mlid, branches);
	for (size_t i = 0; i < member_count; i++)
		add_member(graph, members[i], branches, masks);
	for (uint32_t i = graph->switch_count; i-- > 0;)
		count_upwards(branches, plan->trees->order[i]);
	for (uint32_t i = 0; i < graph->switch_count; i++)
		open_link(branches, plan->trees->order[i], masks);
	return masks;
}
