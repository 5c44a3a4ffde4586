/* From a topology's Ethernet to ports' settings and switches' routes, under either driver. */
#pragma once

#include <netinet/in.h>

#include "dataplane/node/node.h"
#include "topo/link_layers.h"

/* `nodes` is by index, with NULL for another driver's. Each call passes InfiniBand's nodes by. */

/* Before new nodes have a cable, and again whenever the topology has changed. */
void assembly_ethernet_set_up(const struct topo *topo, struct node *const *nodes);

/*
 * Gives each switch the routes that a routing protocol would settle on: every shortest path to each
 * host's port. `is_dark` is by cable, for those that have no link; or NULL if all have one.
 */
void assembly_ethernet_route(const struct topo *topo, struct node *const *nodes,
			     const bool *is_dark);
