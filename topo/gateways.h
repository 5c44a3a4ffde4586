/* The way of IP from one network to another: each host's routes, and the path that they make. */
#pragma once

#include "topo/model.h"

struct topo_ip_route {
	const struct topo_interface *out;    /* the host's own */
	const struct topo_interface *via;    /* of the first gateway, in the IP subnet of `out` */
	const struct topo_interface *beyond; /* of the last, in the IP subnet that this leads to */
};

/*
 * An array of struct topo_ip_route, for each IP subnet of the default partition that the host
 * reaches only through gateways. It goes through the fewest, and of equals the first by name.
 */
GArray *topo_ip_routes(const struct topo *topo, uint32_t host);
/* The same for a host that had only these interfaces. */
GArray *topo_ip_routes_from(const struct topo *topo, const struct topo_interface *interfaces,
			    unsigned count);

/* A stretch of a path within one subnet. */
struct topo_leg {
	struct topo_end from, to;
};

/*
 * An array of struct topo_leg, with a gateway between each two. It is empty unless the ports are
 * hosts' in different subnets, and routes lead from the one host to the other port's address.
 */
GArray *topo_ip_path(const struct topo *topo, struct topo_end from, struct topo_end to);

/* How many networks the host has a link into. */
unsigned topo_count_networks(const struct topo *topo, const struct topo_host *host);
