/*
 * Networks, which a file calls `subnets`. Each has a name, IP addresses and a manager of its own,
 * and is one or more whole subnets. If a topology has networks, so has each of its hosts' cables.
 */
#pragma once

#include "topo/model.h"

static inline const struct topo_network *topo_network_at(const struct topo *topo,
							 struct topo_end end)
{
	return topo_port_at(topo, end)->network;
}

/* NULL on failure. */
const struct topo_network *topo_find_network(const struct topo *topo, const char *name,
					     GError **error);

/* A host's first port in that subnet whose cable links. Its node is TOPO_NONE if there is none. */
struct topo_end topo_host_port(const struct topo *topo, uint32_t host, uint32_t subnet);
/*
 * Where its master runs, likewise: by default on its first host but for
 * gateways. Ethernet has none.
 */
struct topo_end topo_manager_port(const struct topo *topo, uint32_t subnet);

/* What is asked of a manager at `end`: by its network, or else by the whole topology. */
const char *topo_routing_at(const struct topo *topo, struct topo_end end);
struct topo_policy topo_policy_at(const struct topo *topo, struct topo_end end);
unsigned topo_priority_at(const struct topo *topo, struct topo_end end);
const GArray *topo_standbys_at(const struct topo *topo, struct topo_end end);
