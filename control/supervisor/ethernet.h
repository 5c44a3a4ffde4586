/* The routes of a live fabric's Ethernet switches, which follow its links. */
#pragma once

#include "control/supervisor/fabric.h"
#include "topo/link_layers.h"

/* Tells each process with such a switch which cables are out. processes_await() must follow. */
void ethernet_tell_routes(struct fabric *fabric);

/* A row for each address that the switch `node` has a route to. */
json_t *ethernet_describe_routes(const struct fabric *fabric, uint32_t node, GError **error);

/* Fails if there is no InfiniBand. `what` is the subject of "... is for InfiniBand". */
bool ethernet_refuse(const struct fabric *fabric, const char *what, GError **error);
/* Fails if the host has no port on InfiniBand. */
bool ethernet_refuse_manager(const struct topo *topo, uint32_t host, GError **error);
