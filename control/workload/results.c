#include "control/workload/results.h"

#include <infiniband/verbs.h>
#include <math.h>

#include "dataplane/reduce/member.h"

struct workload_results *results_create(const struct workload *workload)
{
	struct workload_results *results = g_new0(struct workload_results, 1);

	results->flows = g_new0(struct flow_result, workload->flow_count);
	results->sent_bytes = g_new0(uint64_t, workload->rank_count);
	return results;
}

struct workload_results *results_copy(const struct workload *workload,
				      const struct workload_results *results)
{
	struct workload_results *copy = g_memdup2(results, sizeof(*results));

	copy->flows = g_memdup2(results->flows, workload->flow_count * sizeof(*copy->flows));
	copy->sent_bytes =
		g_memdup2(results->sent_bytes, workload->rank_count * sizeof(*copy->sent_bytes));
	return copy;
}

void results_free(struct workload_results *results)
{
	g_free(results->flows);
	g_free(results->sent_bytes);
	g_free(results);
}

void results_end_flow(struct workload_results *results, unsigned flow, uint8_t status)
{
	results->flows[flow].status = status;
	if (status)
		results->failed_flows++;
	else
		results->finished_flows++;
}

double results_flow_gbps(const struct flow_result *flow)
{
	return workload_gbps((double)flow->received_bytes,
			     flow->ended_ps - MIN(flow->started_ps, flow->ended_ps));
}

static const char *status_of(const struct workload *workload,
			     const struct workload_results *results, unsigned flow)
{
	if (results->flows[flow].status >= FLOW_REDUCTION_FAILED)
		return reduce_failure_text(results->flows[flow].status - FLOW_REDUCTION_FAILED);
	switch (results->flows[flow].status) {
	case IBV_WC_SUCCESS:
		return results->flows[flow].received_bytes == workload->flows[flow].bytes
			       ? "done"
			       : "unfinished";
	case IBV_WC_RETRY_EXC_ERR:
		return "retry exceeded";
	case IBV_WC_LOC_QP_OP_ERR:
		return "no queue pair left";
	default:
		return "transport error";
	}
}

static uint64_t unfinished_flows(const struct workload *workload,
				 const struct workload_results *results)
{
	return workload->flow_count - results->finished_flows - results->failed_flows;
}

bool results_judge(const struct workload *workload, const struct workload_results *results,
		   GError **error)
{
	for (unsigned i = 0; results->failed_flows && i < workload->flow_count; i++)
		if (results->flows[i].status)
			return error_failed(
				error, "%" PRIu64 " of %u flows failed, such as %s to %s: %s",
				results->failed_flows, workload->flow_count,
				workload_rank_name(workload, workload->flows[i].from),
				workload->flows[i].to == workload->flows[i].from
					? "its switch"
					: workload_rank_name(workload, workload->flows[i].to),
				status_of(workload, results, i));
	if (unfinished_flows(workload, results))
		return error_failed(error, "%" PRIu64 " of %u flows did not finish",
				    unfinished_flows(workload, results), workload->flow_count);
	return !results->corrupt ||
	       error_failed(error, "the check found %" PRIu64 " wrong payloads or results",
			    results->corrupt);
}

static double in_us(ps_t time_ps)
{
	return (double)time_ps / PS_PER_US;
}

static json_t *report_latencies(const struct histogram *latencies)
{
	static const struct {
		const char *key;
		double fraction;
	} marks[] = {
		{ "p50", 0.5 }, { "p90", 0.9 }, { "p99", 0.99 }, { "p999", 0.999 }, { "max", 1 }
	};
	json_t *report =
		json_pack("{sf sf}", "min", in_us(latencies->min_ps), "mean",
			  latencies->sum_ps / PS_PER_US / (double)MAX(latencies->count, 1));

	for (unsigned i = 0; i < G_N_ELEMENTS(marks); i++)
		json_object_set_new(
			report, marks[i].key,
			json_real(in_us(histogram_percentile(latencies, marks[i].fraction))));
	return report;
}

/* Zeroed, it is empty. */
struct spread {
	double min, max, sum;
	unsigned count;
};

static void spread_add(struct spread *spread, double value)
{
	spread->min = spread->count++ ? MIN(spread->min, value) : value;
	spread->max = MAX(spread->max, value);
	spread->sum += value;
}

static json_t *report_flow_rates(const struct workload *workload,
				 const struct workload_results *results)
{
	struct spread rates = { 0 };

	for (unsigned i = 0; i < workload->flow_count; i++)
		spread_add(&rates, results_flow_gbps(&results->flows[i]));
	return json_pack("{sf sf sf}", "min", rates.min, "mean", rates.sum / MAX(rates.count, 1),
			 "max", rates.max);
}

static json_t *report_sent_bytes(const struct workload *workload,
				 const struct workload_results *results)
{
	struct spread sent = { 0 };

	for (unsigned rank = 0; rank < workload->rank_count; rank++)
		spread_add(&sent, (double)results->sent_bytes[rank]);
	return json_pack("{sI sf sI}", "min", (json_int_t)sent.min, "mean",
			 sent.sum / MAX(sent.count, 1), "max", (json_int_t)sent.max);
}

/* A run that did not finish has no algorithm or bus bandwidth. */
json_t *results_report(const struct workload *workload, const struct workload_results *results)
{
	ps_t time_ps = results->received_bytes == workload->bytes ? results->time_ps : 0;

	return json_pack(
		"{ss si si sI si sI sf sf sf sf sb sI sI sI sI sI so so so}", "workload",
		workload->options.name, "ranks", workload->rank_count, "groups",
		workload->group_count, "size", llround(workload_size(workload)), "flows",
		workload->flow_count, "bytes", results->received_bytes, "time_us",
		in_us(results->time_ps), "algbw_gbps", workload_algbw_gbps(workload, time_ps),
		"busbw_gbps", workload_busbw_gbps(workload, time_ps), "gbps",
		workload_gbps((double)results->received_bytes, results->time_ps), "checked",
		workload->options.checks, "corrupt", results->corrupt, "failed_flows",
		results->failed_flows, "unfinished_flows", unfinished_flows(workload, results),
		"retries", results->retries, "messages", results->latencies.count, "latency_us",
		report_latencies(&results->latencies), "flow_gbps",
		report_flow_rates(workload, results), "rank_sent_bytes",
		report_sent_bytes(workload, results));
}

json_t *results_report_flows(const struct workload *workload,
			     const struct workload_results *results)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < workload->flow_count; i++) {
		const struct flow_result *flow = &results->flows[i];

		json_array_append_new(
			rows,
			json_pack("{ss ss sI sf sf sf ss}", "src",
				  workload_rank_name(workload, workload->flows[i].from), "dst",
				  workload_rank_name(workload, workload->flows[i].to), "bytes",
				  flow->received_bytes, "start_us", in_us(flow->started_ps),
				  "end_us", in_us(flow->ended_ps), "gbps", results_flow_gbps(flow),
				  "status", status_of(workload, results, i)));
	}
	return rows;
}
