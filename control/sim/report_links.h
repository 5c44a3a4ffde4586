/* The part of a report that is about links: the worst of them, and all of them tier by tier. */
#pragma once

#include "control/sim/report.h"

/* Adds "hottest_links", "stalled_links", "tiers", and what the options ask for. */
void sim_report_links(json_t *report, const struct sim_result *result,
		      const struct sim_report_options *options);

/* Sorts `values`, an array of double, and returns evenly spaced ones from least to greatest. */
json_t *sim_report_profile(GArray *values);
