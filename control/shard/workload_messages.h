/* A workload and its results, as they pass between the supervisor and the shards. */
#pragma once

#include "control/workload/run.h"

/* Every process plans the workload for itself, from its ranks and the options as given. */
json_t *workload_message(const GArray *ranks, const struct workload_options *options);
struct workload *workload_from_message(const struct topo *topo, json_t *message, GError **error);

json_t *run_end_message(struct run_end end);
struct run_end run_end_from_message(const json_t *message);

/* One process's part of the results, and their sum. */
json_t *results_message(const struct workload *workload, const struct workload_results *part);
void results_add_message(struct workload_results *sum, json_t *message);
