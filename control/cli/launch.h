/* Starts a fabric, for `up` and `run`. */
#pragma once

#include "control/cli/launch_flags.h"

/*
 * Returns when the hosts can talk, with the supervisor's report. The fabric ends when the channel
 * closes, unless it is detached first.
 */
struct channel *launch_fabric(const struct call *call, const char *name, json_t **report,
			      GError **error);
