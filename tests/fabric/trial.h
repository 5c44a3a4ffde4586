/* A workload on the hosts of a lab. */
#pragma once

#include "control/workload/run.h"
#include "tests/fabric/lab.h"

struct trial {
	const struct workload *workload;
	const struct workload_results *results;
};

/* Runs it until it is idle. `hosts` is a set of ranks, or NULL. The lab owns the outcome. */
struct trial trial_run(struct lab *lab, const char *hosts, struct workload_options options);

/* The same, and everything must have arrived and be right. */
struct trial trial_finish(struct lab *lab, const char *hosts, struct workload_options options);
