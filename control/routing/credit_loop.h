/* Which switch output ports wait for credit on which, and whether they do so in a cycle. */
#pragma once

#include "control/routing/graph.h"
#include "dataplane/base/port_mask.h"

/*
 * `waits` has, by port id, the output ports at the far end of its cable that its packets go on to.
 * Returns the output ports of one cycle in order, as struct route_place, or an empty array.
 */
GArray *route_find_credit_loop(const struct route_graph *graph, const struct port_mask *waits);
