/*
 * Multicast trees. A group's tree is the part of one spanning tree, fixed by the plan and the MLID,
 * that joins its members: a join only adds ports, and a leave only removes them.
 */
#pragma once

#include "control/routing/engine.h"
#include "dataplane/base/port_mask.h"

struct route_member {
	uint32_t end_port; /* index in the graph */
	bool receives;	   /* false for a send-only member */
};

/* Returns a mask for each switch of the graph, empty off the tree. The caller g_free()s them. */
struct port_mask *route_multicast(const struct route_graph *graph, const struct route_plan *plan,
				  uint16_t mlid, const struct route_member *members,
				  size_t member_count);
