/* A file of flows, one to a line: SOURCE DESTINATION SIZE [START [SL]]. */
#pragma once

#include "control/workload/workload.h"

enum {
	FLOW_FILE_FLOWS_MAX = 1000000
};

/* Adds the flows of the workload's `flows_text` to an array of struct workload_flow. */
bool flow_file_read(const struct workload *workload, GArray *flows, GError **error);
