/* Whether a design's numbers add up: ports, bandwidth, paths and weak points, by its cabling. */
#pragma once

#include "topo/tiers.h"

/* Where the cable in a switch's port leads. */
enum check_use {
	CHECK_TO_HOST,
	CHECK_DOWN, /* to a switch of a lower tier */
	CHECK_UP,
	CHECK_SIDE,  /* to the same tier, or the same switch */
	CHECK_OTHER, /* to a router or an aggregation node */
	CHECK_FREE,
	CHECK_USE_COUNT,
};

struct check_tier {
	uint32_t switches;
	uint32_t ports; /* the sum of `uses` */
	uint32_t uses[CHECK_USE_COUNT];
	uint32_t least[CHECK_USE_COUNT], most[CHECK_USE_COUNT]; /* on one switch */
	uint64_t down_mbps, up_mbps;				/* hosts count as down */
	double oversubscription; /* down over up on its worst switch; 0 if none has an uplink */
	uint32_t ports_needed;	 /* of the switch model, by its fullest switch */
};

struct check_pod {
	uint32_t hosts, host_ports, leaves, switches;
};

struct check_rate {
	struct topo_link link; /* only its speed and width count */
	uint32_t cables;
};

/* The cables between two tiers, within one, or between one and the hosts. */
struct check_layer {
	char *name; /* such as "leaf-spine" */
	uint32_t cables;
	uint64_t mbps;
	GArray *rates; /* of struct check_rate, the most common first */
};

/* A switch, or a cable between switches, that alone joins some host ports to the rest. */
struct check_weak_point {
	uint32_t node, cable; /* one of them is TOPO_NONE */
	uint32_t host_ports;  /* that it would cut off; its own count only if there are no others */
};

/* The switch that a design must be built from. Zeroed, it asks nothing. */
struct check_model {
	unsigned ports;	       /* 0 for as many as each switch has */
	struct topo_link link; /* of a port; with a width of 0, any cable fits one */
};

typedef struct topo_check {
	struct topo_tiers *tiers;
	uint32_t host_ports;	     /* the cabled ones */
	uint32_t single_homed_hosts; /* all of whose cables go to one switch */
	struct check_tier *by_tier;
	struct check_pod *by_pod;
	bool fits;	/* the switch model */
	GArray *layers; /* of struct check_layer, from the bottom up */

	/*
	 * The worst ratio of what hosts can send towards the top to
	 * what carries it; 0 if unknown.
	 */
	double oversubscription;
	/* One way, between the worst halves that were tried; and what those halves could send. */
	uint64_t bisection_mbps, full_bisection_mbps;

	/* Of uint64_t: by the switches on their shortest path, the ordered pairs of host ports. */
	GArray *hops;
	bool hops_are_sampled; /* only the pairs from some switches were counted */

	/* Of cable indices, as uint32_t. */
	GArray *idle_cables;  /* routing never uses them */
	GArray *spare_cables; /* on no shortest path between hosts; unknown if hops are sampled */
	GArray *slow_cables;  /* slower than is usual in their layer */
	GArray *down_cables;  /* whose ends have no speed in common */
	GArray *weak_points;  /* of struct check_weak_point, the worst first */

	/*
	 * Sentences. A problem means that the design cannot work; a
	 * warning, that it could do better.
	 */
	GPtrArray *problems, *warnings;
} topo_check;

/* `model` may be NULL. */
struct topo_check *topo_check_new(const struct topo *topo, const struct check_model *model);
void topo_check_free(struct topo_check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_check, topo_check_free)

/* The switches on the longest of the shortest paths. */
static inline unsigned topo_check_max_hops(const struct topo_check *check)
{
	return check->hops->len ? check->hops->len - 1 : 0;
}
