/* A topology's networks and gateways, as `status` and `topo check` report them. */
#pragma once

#include <jansson.h>

#include "topo/model.h"

/* Sets "by_subnet" and "gateways", which are empty if it has none. */
void assembly_describe_networks(const struct topo *topo, json_t *report);

/* The subnet that the interface is in, as "198.18.64.0/18" or "2001:2:0:1::/64". */
char *assembly_ip_subnet(const struct topo_interface *interface, int family);
