/* Makes a routing graph from cabling, for those who need not discover it. */
#pragma once

#include "control/routing/graph.h"
#include "topo/model.h"

struct route_address {
	uint16_t lid; /* 0 if none is assigned */
	uint8_t lmc;
};

/* Asked about port 0 of each switch, and about each cabled port of other nodes. */
typedef struct route_address route_address_fn(struct topo_end end, void *context);

/* Whether the cable in `end` is up. It is left out unless it is up at both ends. */
typedef bool route_link_up_fn(struct topo_end end, void *context);

/* With `link_up` NULL, all cables are up. */
struct route_graph *route_graph_from_topo(const struct topo *topo, uint32_t subnet,
					  route_address_fn *address_of, route_link_up_fn *link_up,
					  void *context, GError **error);

/* The way back, to name a switch port or an end port of such a graph. */
struct topo_end route_place_in_topo(const struct route_graph *graph, struct route_place place,
				    const struct topo *topo);
