/*
 * Reduction trees. Their packets end at each switch, so a tree may take any cables, whatever the
 * routes are, and closes no credit loop.
 */
#pragma once

#include "control/routing/net.h"

/* What other trees use already. The caller keeps it up to date. */
struct route_reduction_load {
	uint32_t *switches; /* trees, by switch; ROUTE_FAR for one that can take no more */
	uint32_t *ports;    /* trees, by port id */
};

struct route_branch {
	uint32_t sw;
	uint8_t parent_port; /* 0 at the root */
};

/*
 * A tree of least height over `leaves`, which are distinct switches, on the least loaded cables.
 * Returns an array of struct route_branch, or NULL if the switches that have room do not join them.
 */
GArray *route_reduction(const struct route_net *net, const struct route_reduction_load *load,
			const uint32_t *leaves, unsigned leaf_count);
