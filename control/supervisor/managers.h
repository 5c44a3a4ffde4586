/* The built-in subnet managers of a live fabric. */
#pragma once

#include "control/supervisor/fabric.h"
#include "topo/match.h"

/* The master of each subnet, unless that is to be OpenSM, and then the standbys. */
bool managers_start_all(struct fabric *fabric, GError **error);

/* Adds "sm", "standby", "routing", "managers" and the policy's two flags to a status report. */
void managers_describe(struct fabric *fabric, json_t *status);

/* Those of the topology's that belong on some nodes, which have just been switched on. */
bool managers_start_on(struct fabric *fabric, const bool *nodes, GError **error);

/* After a change that took a master's host, gives one to each subnet that has none left. */
bool managers_replace_removed(struct fabric *fabric, const struct topo_match *change,
			      GError **error);
