/* The flags that turn on adaptive routing and congestion control, live and in virtual time. */
#pragma once

#include "control/cli/call.h"
#include "topo/model.h"

extern const struct flag flag_adaptive, flag_congestion_control;

/*
 * Adds the flags to the topology's policy, which the managers are given. Call it once any routes
 * are loaded. `routing` is the engine that overrides the topology's, or NULL.
 */
bool policy_flags_apply(const struct call *call, struct topo *topo, const char *routing,
			GError **error);
