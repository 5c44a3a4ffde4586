/* The spanning trees that multicast draws on: for each switch, its ports towards the root. */
#pragma once

#include "control/routing/choices.h"

struct route_trees {
	uint32_t *order;      /* all switches; each comes after its possible parents */
	uint8_t *port_counts; /* by switch; 0 at a root */
	uint8_t *ports;	      /* a switch's list starts at the id of its port 0 */
};

/* Needs ranks. Every link to a parent leads up, so a path in any tree goes up and then down. */
struct route_trees *route_trees_new(struct route_choices *choices);
void route_trees_free(struct route_trees *trees);
