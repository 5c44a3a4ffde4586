/* Runs built-in traffic on a live fabric, and follows it until every packet is accounted for. */
#pragma once

#include "control/supervisor/server.h"
#include "control/workload/pattern.h"

struct traffic_order {
	struct pattern pattern;
	const struct topo_end *ranks;
	uint64_t size;	  /* of a message; 0 for the MTU */
	uint64_t count;	  /* of messages in each flow; 0 for no limit */
	ps_t duration_ps; /* 0 for no limit */
	uint64_t sl;
	uint16_t pkey;
	/* Optional: makes the reply out of the outcome. The run holds a reference to `context`. */
	json_t *(*reword)(json_t *context, const json_t *outcome);
	json_t *context;
};

/* Unless it fails, it answers the call when the run is over. The ports must have been refreshed. */
bool traffic_run(const struct api_call *call, const struct traffic_order *order, GError **error);

/* Of all ports, and of every kind. */
uint64_t traffic_count_drops(struct fabric *fabric);
