/* Runs a workload over RC on a live fabric, and gathers its results from the shards. */
#pragma once

#include "control/supervisor/server.h"
#include "control/workload/workload.h"

/*
 * Unless it fails, it answers the call when the run is over, with every flow if the call has
 * "details". `ranks` is an array of struct topo_end. The ports must have been refreshed.
 */
bool workload_launch(const struct api_call *call, const GArray *ranks,
		     const struct workload_options *options, GError **error);
