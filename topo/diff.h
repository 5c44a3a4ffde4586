/* How the cabling of one topology, `b`, departs from another, `a`: found against planned. */
#pragma once

#include "topo/match.h"

enum topo_change {
	TOPO_MISSING,
	TOPO_EXTRA,
	TOPO_SWAPPED,  /* it ends in a port that another cable should have */
	TOPO_MOVED,    /* it ends in a port that should be free */
	TOPO_DEGRADED, /* a lower rate or MTU, or it stays down */
	TOPO_UPGRADED, /* a higher rate */
	TOPO_CHANGE_COUNT,
};

/* The cable in each topology, or TOPO_NONE. */
struct topo_difference {
	enum topo_change change;
	uint32_t a, b;
};

/*
 * Returns an array of struct topo_difference, by kind of change. With `ignore_ports`, a cable
 * between the right two nodes is right. Aggregation nodes, which no plan lists, are left out.
 */
GArray *topo_diff_cables(const struct topo_match *match, bool ignore_ports);
