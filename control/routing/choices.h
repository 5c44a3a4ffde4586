/*
 * The ports by which each switch may send towards one target switch. Tables may combine them
 * freely: every combination gives paths that never go up after going down.
 */
#pragma once

#include "control/routing/net.h"

typedef struct route_choices {
	const struct route_net *net;
	uint32_t *order; /* the switches that reach the target, nearest first; [0] is the target */
	uint32_t count;
	uint8_t *port_counts; /* by switch */
	uint8_t *ports;	      /* see route_choices_at() */
	struct route_label *labels;
} route_choices;

struct route_choices *route_choices_new(const struct route_net *net);
void route_choices_free(struct route_choices *choices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_choices, route_choices_free)

/* A link between equal ranks leads up both ways, so with all ranks equal any shortest path goes. */
void route_choices_find(struct route_choices *choices, uint32_t target);

/* In the order of the switch's links. */
static inline uint8_t *route_choices_at(const struct route_choices *choices, uint32_t sw)
{
	return &choices->ports[route_port_id(choices->net->graph, sw, 0)];
}
