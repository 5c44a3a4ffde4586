/*
 * Multicast trees. A group's tree is the part of one spanning tree, fixed by the plan and the MLID,
 * that joins its members: a join only adds ports, and a leave only removes them.
 */
#pragma once

#include "control/routing/engine.h"

struct route_member {
	uint32_t end_port; /* index in the graph */
	bool receives;	   /* false for a send-only member */
};

/* Port p is bit p % 16 of word p / 16, so that word n is the PortMask at position n. */
struct route_port_mask {
	uint16_t words[16];
};

static inline bool route_mask_has(const struct route_port_mask *mask, unsigned port)
{
	return mask->words[port / 16] >> (port % 16) & 1;
}

/* Returns a mask for each switch of the graph, empty off the tree. The caller g_free()s them. */
struct route_port_mask *route_multicast(const struct route_graph *graph,
					const struct route_plan *plan, uint16_t mlid,
					const struct route_member *members, size_t member_count);
