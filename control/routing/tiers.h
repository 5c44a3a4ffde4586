/* Finds the tiers of any fabric from its cabling, and judges whether they make a fat-tree. */
#pragma once

#include "control/routing/net.h"

/* Sets each switch's `tier`: its distance from the nearest leaf. */
void route_tiers_assign(struct route_net *net);

/* Returns NULL for a fat-tree, or else a sentence that says why it is none. */
char *route_tiers_misfit(const struct route_net *net);

/* Removes the links within a tier, but for those between parts that nothing else joins. */
void route_tiers_drop_side_links(struct route_net *net);
