/* What a change of cabling would do to the routes between host ports. */
#pragma once

#include "control/routing/engine.h"
#include "topo/match.h"

/* One topology's routes, as the verifier judges them. */
struct route_summary {
	uint64_t pairs;		  /* ordered pairs of host ports that reach each other */
	uint32_t max_paths;	  /* on one direction of a cable between switches */
	struct topo_end busiest;  /* a port with that many; its node is TOPO_NONE without one */
	unsigned longest_path;	  /* in switches */
	GArray *credit_loop;	  /* of struct topo_end; empty if there is none */
	enum route_engine engine; /* not the one asked for, if any subnet fell back */
};

typedef struct route_comparison {
	struct route_summary a, b;
	uint64_t lost, gained; /* pairs that reach each other only in `a`, or only in `b` */
	uint64_t moved;	       /* pairs that cross other switches, or other cables between them */
} route_comparison;

/* Routes each topology with its engine. Fails if their tables would be too large. */
struct route_comparison *route_compare(const struct topo_match *match, enum route_engine engine_a,
				       enum route_engine engine_b, GError **error);
void route_comparison_free(struct route_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_comparison, route_comparison_free)
