/* The built-in subnet managers of a live fabric. */
#pragma once

#include "control/supervisor/fabric.h"

/* The master of each subnet, unless that is to be OpenSM, and then the standbys. */
bool managers_start_all(struct fabric *fabric, GError **error);

/* Adds "sm", "standby", "routing", "managers" and the policy's two flags to a status report. */
void managers_describe(struct fabric *fabric, json_t *status);
