/* One workload on a fabric that is up. What comes of it is plain data; report.h words it. */
#pragma once

#include "control/sim/links.h"
#include "control/sim/script.h"
#include "control/sim/timeline.h"
#include "control/workload/results.h"

enum sim_outcome {
	SIM_COMPLETED,
	SIM_FAILED, /* a flow gave up, or data was wrong */
	SIM_DEADLOCK,
	SIM_INTERRUPTED,
};

/* It outlasts the fabric, but not the workload or its topology. */
struct sim_result {
	const struct workload *workload;
	enum sim_outcome outcome;
	GError *failure; /* NULL if it completed */
	ps_t elapsed_ps; /* until the last acknowledgement, or until the run was given up */
	struct workload_results *transfers;
	struct sim_tally tally;
	struct sim_timeline timeline;
	uint64_t packet_hops;
	GArray *credit_loop; /* of a deadlock; see deadlock.h */

	struct sim_settings settings;
	enum route_engine engine; /* that made the tables */
	ps_t bring_up_ps;
	GArray *events; /* struct sim_event, with times from the start of the run */
	json_t *faults;
	unsigned changes_missed; /* of the script, because the run ended before their time */
};

/* NULL only if it could not start. `script` is from script.h, or NULL. */
struct sim_result *sim_run(struct sim_fabric *fabric, const struct workload *workload,
			   const GArray *script, GError **error);
void sim_result_free(struct sim_result *result);

typedef struct sim_result sim_result_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sim_result_t, sim_result_free)

const char *sim_outcome_name(enum sim_outcome outcome);

/* 0 unless it completed. */
double sim_result_busbw_gbps(const struct sim_result *result);
