/* A host's routes through gateways, and whether it is one. */
#pragma once

#include "vm/netns/host.h"

/* One for each IP version. The destinations are subnets, so their low bits are 0. */
struct netns_route {
	unsigned interface; /* its place among the host's */
	struct in_addr ipv4, ipv4_gateway;
	struct in6_addr ipv6, ipv6_gateway;
	unsigned ipv4_prefix_bits, ipv6_prefix_bits;
};

struct netns_routing {
	bool forwards;
	const struct netns_route *routes;
	unsigned route_count;
};

/*
 * From outside the host, at any time. It takes the place of an earlier call's routes, and leaves
 * the user's own alone. An interface that the user has taken down or deleted gets none.
 */
bool netns_route_host(const struct netns_host *host, const struct netns_routing *routing,
		      GError **error);
