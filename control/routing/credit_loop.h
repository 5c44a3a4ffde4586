/* Which switch output ports wait for credit on which, and whether they do so in a cycle. */
#pragma once

#include "control/routing/graph.h"

/* By port id: the output ports, at the far end of its cable, that its packets go on to. */
struct route_waits {
	uint64_t ports[4];
};

static inline void route_waits_add(struct route_waits *waits, unsigned next_port)
{
	waits->ports[next_port / 64] |= UINT64_C(1) << (next_port % 64);
}

static inline void route_waits_join(struct route_waits *waits, const struct route_waits *more)
{
	for (size_t i = 0; i < G_N_ELEMENTS(waits->ports); i++)
		waits->ports[i] |= more->ports[i];
}

/* Returns the output ports of one cycle in order, as struct route_place, or an empty array. */
GArray *route_find_credit_loop(const struct route_graph *graph, const struct route_waits *waits);
