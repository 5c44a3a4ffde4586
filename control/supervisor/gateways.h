/* Gives hosts their routes through gateways, and makes gateways forward. */
#pragma once

#include "control/supervisor/fabric.h"

/* For one host that has namespaces. */
bool gateways_route_host(const struct fabric *fabric, uint32_t host, GError **error);
/* For every such host. */
bool gateways_route_all(const struct fabric *fabric, GError **error);

/* The same routes for a guest on that interface: a list of [SUBNET, GATEWAY]. */
json_t *gateways_describe_routes(const struct topo *topo, const struct topo_interface *interface);
