/* A result as one JSON value, from which the table and the page are made too. */
#pragma once

#include "control/sim/run.h"

struct sim_report_options {
	const char *topology; /* what to call it */
	unsigned top;	      /* how many of the hottest and the most stalled links to list */
	bool has_plots;	      /* adds "plots" */
	bool has_lists;	      /* adds "flow_list" and "link_list", which are long */
};

/* docs/simulation.md lists the keys. */
json_t *sim_report(const struct sim_result *result, const struct sim_report_options *options);
