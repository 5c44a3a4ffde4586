/* From a topology's description of a node or cable to the thing itself, under either driver. */
#pragma once

#include "dataplane/node/node.h"
#include "topo/model.h"

/* A switch or an adapter as the factory ships it, apart from any LIDs that the topology gives. */
struct node *assembly_node(const struct topo *topo, uint32_t index, struct driver *driver);

struct link_traits assembly_link(const struct topo_cable *cable);
ps_t assembly_cable_delay_ps(const struct topo_cable *cable);
