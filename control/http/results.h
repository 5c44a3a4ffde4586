/* What the routes promise in their replies, which are the JSON of the commands. */
#pragma once

#include "control/http/field.h"

extern const struct field result_status[], result_counters[], result_qps[], result_managers[];
extern const struct field result_routes[], result_verdict[], result_trace[], result_event[];
extern const struct field result_traffic[], result_faults[], result_injection[], result_link[],
	result_node[];
extern const struct field result_plan[], result_patch[], result_monitors[], result_topology[];
extern const struct field result_audit[];
