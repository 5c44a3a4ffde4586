/* The ranks' ports over time, in a bounded number of samples however long a run lasts. */
#pragma once

#include "control/sim/fabric.h"
#include "control/workload/workload.h"

enum {
	SIM_SAMPLES_MAX = 256
};

/* Sums over all ranks, from the start of the run. */
struct sim_sample {
	ps_t time_ps;
	uint64_t received_bytes; /* from the LRH through the ICRC */
	double wait_s;		 /* for credit */
};

struct sim_timeline {
	struct sim_sample samples[SIM_SAMPLES_MAX + 1]; /* the first is all zeros */
	unsigned count;
};

struct sim_sampler {
	struct sim_timeline *timeline;
	struct sim_fabric *fabric;
	const struct workload *workload;
	struct timer timer;
	ps_t origin_ps, interval_ps;
};

/* The ports' counters must be at zero. */
void sim_sampler_start(struct sim_sampler *sampler, struct sim_timeline *timeline,
		       struct sim_fabric *fabric, const struct workload *workload);
/* Takes a last sample. */
void sim_sampler_stop(struct sim_sampler *sampler);
