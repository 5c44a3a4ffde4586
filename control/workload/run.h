/*
 * Carries out a workload on the ranks that one driver has: all of them in virtual time, or those of
 * one process of a live fabric. Each rank is a client of its adapter, over RC queue pairs.
 *
 * In virtual time, once the subnet is up: run_open(), and then run_prepare() and run_start(), after
 * each of which the world is stepped until run_is_idle(). If the events run out first, the fabric
 * is in deadlock.
 */
#pragma once

#include "control/workload/results.h"
#include "dataplane/node/node.h"

struct workload_run;

/* NULL for a port of another driver. */
typedef struct port *run_port_fn(void *context, struct topo_end end);

/* `workload` must outlast the run. */
struct workload_run *run_open(const struct workload *workload, run_port_fn *port_at, void *context,
			      GError **error);
/* Before the adapters go. */
void run_close(struct workload_run *run);

/*
 * Once, before run_start(): begins the set-up that should not be timed, which is over when the run
 * is idle. `id` is the same in every driver, and tells the run from others at the same time.
 */
void run_prepare(struct workload_run *run, uint64_t id);
/* Once only. Results count from `start_ps`, in fabric time, which is now or soon. */
void run_start(struct workload_run *run, ps_t start_ps);

/* Whether no rank here has anything to send, or to be acknowledged. It costs next to nothing. */
bool run_is_idle(const struct workload_run *run);

/* So far. These three look at every open queue pair, so they are not for every step. */
const struct workload_results *run_results(struct workload_run *run);
uint64_t run_received_packets(const struct workload_run *run);
/* From 0 to 1, by the packets that have arrived. */
double run_progress(struct workload_run *run);

/* A flow between two drivers has an end in each. Both must be joined before either run starts. */
struct run_end {
	uint32_t flow, qpn;
	uint16_t lid;
};

/* An array of struct run_end: those that are here. */
GArray *run_list_ends(const struct workload_run *run);
void run_join(struct workload_run *run, struct run_end far_end);
