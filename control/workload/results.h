/* What came of a workload. Times count from the start of the run. Bytes are payload. */
#pragma once

#include <jansson.h>

#include "control/workload/histogram.h"
#include "control/workload/workload.h"

enum {
	FLOW_REDUCTION_FAILED = 0x80
};

struct flow_result {
	ps_t started_ps; /* when the sender could first send */
	ps_t ended_ps;	 /* when its latest whole message arrived */
	uint64_t received_bytes;
	uint8_t status; /* enum ibv_wc_status, or FLOW_REDUCTION_FAILED + enum reduce_failure */
};

struct workload_results {
	ps_t time_ps; /* when the last message arrived: the completion time */
	uint64_t received_bytes;
	uint64_t sent_packets, received_packets; /* of data, with those that were sent again */
	uint64_t retries;
	/* With `checks`: the packets of a pattern, or the ranks' results, that were wrong. */
	uint64_t corrupt;
	/* Any others wait for one that failed, or are stuck. */
	uint64_t finished_flows, failed_flows;

	/* Of each message, from when its queue pair took it up until it was acknowledged. */
	struct histogram latencies;
	struct flow_result *flows; /* as numbered in the workload */
	uint64_t *sent_bytes;	   /* by rank, once acknowledged */
};

struct workload_results *results_create(const struct workload *workload);
struct workload_results *results_copy(const struct workload *workload,
				      const struct workload_results *results);
void results_free(struct workload_results *results);

/* Counts it as finished, or as failed if it has a `status`. */
void results_end_flow(struct workload_results *results, unsigned flow, uint8_t status);

double results_flow_gbps(const struct flow_result *flow);

/* Fails, naming a flow that is to blame, unless everything arrived and was right. */
bool results_judge(const struct workload *workload, const struct workload_results *results,
		   GError **error);

/*
 * For `--json`: {"workload", "ranks", "groups", "size", "flows", "bytes", "time_us", "algbw_gbps",
 * "busbw_gbps", "gbps", "checked", "corrupt", "failed_flows", "unfinished_flows", "retries",
 * "messages", "latency_us": {"min", "mean", "p50", "p90", "p99", "p999", "max"},
 * "flow_gbps": {"min", "mean", "max"}, "rank_sent_bytes": {"min", "mean", "max"}}.
 */
json_t *results_report(const struct workload *workload, const struct workload_results *results);
/* [{"src", "dst", "bytes", "start_us", "end_us", "gbps", "status"}], for every flow. */
json_t *results_report_flows(const struct workload *workload,
			     const struct workload_results *results);
