/* From a topology's description of a node or cable to the thing itself, under either driver. */
#pragma once

#include "dataplane/node/node.h"
#include "topo/model.h"

/* A switch or an adapter as the factory ships it, apart from any LIDs that the topology gives. */
struct node *assembly_node(const struct topo *topo, uint32_t index, struct driver *driver);

struct link_traits assembly_link(const struct topo_cable *cable);
ps_t assembly_cable_delay_ps(const struct topo_cable *cable);

/* The first port of `host` in `subnet`. The node is TOPO_NONE if it has none there. */
struct topo_end assembly_host_port(const struct topo_host *host, uint32_t subnet);
/* The same, for a manager: there is none if the subnet is Ethernet. */
struct topo_end assembly_infiniband_port(const struct topo_host *host, uint32_t subnet);

/*
 * Where the manager of `subnet` runs: on the host that the topology names if that is in the subnet,
 * or else on its first host. The node is TOPO_NONE if it has no host, or is Ethernet.
 */
struct topo_end assembly_manager_port(const struct topo *topo, uint32_t subnet);
