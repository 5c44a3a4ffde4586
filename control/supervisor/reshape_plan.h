/* What a change of topology would do to the running fabric, and whether it can. */
#pragma once

#include "control/supervisor/fabric.h"
#include "topo/successor.h"

bool reshape_check(const struct fabric *fabric, const struct topo_match *change, GError **error);

/* The names "added", "removed" and "replaced", and the cables "connected" and "disconnected". */
json_t *reshape_describe(const struct topo_match *change);
void reshape_log(const struct fabric *fabric, const json_t *plan);

/* Its "a", "b" and "speed". */
json_t *reshape_describe_cable(const struct topo *topo, uint32_t cable);
