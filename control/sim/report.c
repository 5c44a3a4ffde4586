#include "control/sim/report.h"

#include "control/api/channel.h"
#include "control/assembly/ethernet_report.h"
#include "control/sim/report_links.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

enum {
	LATENCY_POINTS = 200
};

static json_t *microseconds(ps_t time_ps)
{
	return json_real((double)time_ps / PS_PER_US);
}

static json_t *describe_loop(const struct sim_result *result)
{
	json_t *ports = json_array();

	for (unsigned i = 0; result->credit_loop && i < result->credit_loop->len; i++) {
		struct topo_end end = g_array_index(result->credit_loop, struct topo_end, i);

		json_array_append_new(
			ports, json_string(topo_port_name(result->workload->topo, end).text));
	}
	return ports;
}

/* A run that did not complete has no bandwidth, however fast its first messages were. */
static void add_outcome(json_t *report, const struct sim_result *result)
{
	json_object_update_new(
		report, json_pack("{ss so sb so sI sI}", "outcome",
				  sim_outcome_name(result->outcome), "failure",
				  channel_text(result->failure ? result->failure->message : NULL),
				  "deadlock", result->outcome == SIM_DEADLOCK, "credit_loop",
				  describe_loop(result), "packets",
				  (json_int_t)result->transfers->sent_packets, "packet_hops",
				  (json_int_t)result->packet_hops));
	if (result->failure)
		json_object_update_new(report,
				       json_pack("{so sf sf sf}", "time_us",
						 microseconds(result->elapsed_ps), "algbw_gbps",
						 0.0, "busbw_gbps", 0.0, "gbps", 0.0));
}

static void add_settings(json_t *report, const struct sim_result *result)
{
	const struct workload *workload = result->workload;

	json_object_update_new(
		report,
		json_pack("{si si ss sf sI si so}", "switches", workload->topo->switch_count,
			  "hosts", workload->topo->host_count, "routing",
			  route_engine_name(result->engine), "switch_latency_ns",
			  (double)result->settings.switch_latency_ps / PS_PER_NS, "seed",
			  (json_int_t)workload->options.seed, "sl", (int)workload->options.sl,
			  "bring_up_us", microseconds(result->bring_up_ps)));
	json_object_set_new(report, "adaptive", json_boolean(workload->topo->sm.policy.adaptive));
	json_object_set_new(report, "congestion_control",
			    json_boolean(workload->topo->sm.policy.congestion_control));
}

static void add_ethernet(json_t *report, const struct sim_result *result)
{
	const struct topo *topo = result->workload->topo;
	const struct sim_tally *tally = &result->tally;

	assembly_report_link_layer(report, topo);
	if (topo_has_link_layer(topo, TOPO_ETHERNET))
		json_object_update_new(report, json_pack("{sI sI sI}", "pause_frames",
							 (json_int_t)tally->pause_frames,
							 "ecn_marks", (json_int_t)tally->ecn_marks,
							 "cnps", (json_int_t)tally->cnps));
}

static void add_drops(json_t *report, const struct sim_result *result)
{
	json_t *rows = json_array();
	uint64_t total = 0;

	for (enum drop kind = DROP_NONE + 1; kind < DROP_COUNT; kind++) {
		const struct sim_drop *drop = &result->tally.drops[kind];

		if (!drop->packets)
			continue;
		total += drop->packets;
		json_array_append_new(
			rows, json_pack("{ss sI ss ss}", "name", drop_info[kind].name, "packets",
					(json_int_t)drop->packets, "most_at",
					topo_port_name(result->workload->topo, drop->worst).text,
					"reason", drop_info[kind].reason));
	}
	json_object_set_new(report, "drops", json_integer((json_int_t)total));
	json_object_set_new(report, "drops_by_name", rows);
}

static json_t *describe_events(const struct sim_result *result)
{
	const struct topo *topo = result->workload->topo;
	json_t *rows = json_array();

	for (unsigned i = 0; i < result->events->len; i++) {
		const struct sim_event *event = &g_array_index(result->events, struct sim_event, i);

		json_array_append_new(
			rows,
			json_pack("{so ss? so}", "time_us", microseconds(event->time_ps), "node",
				  event->node == TOPO_NONE ? NULL : topo->nodes[event->node].name,
				  "text", channel_text(event->text)));
	}
	return rows;
}

/* Each row is the mean over all ranks, in the interval that ends at its time. */
static json_t *describe_timeline(const struct sim_result *result)
{
	const struct sim_sample *samples = result->timeline.samples;
	json_t *rows = json_array();

	for (unsigned i = 1; i < result->timeline.count; i++) {
		double rank_ps = (double)MAX(samples[i].time_ps - samples[i - 1].time_ps, 1) *
				 result->workload->rank_count;
		double bits =
			8.0 * (double)(samples[i].received_bytes - samples[i - 1].received_bytes);
		double wait_ps = (samples[i].wait_s - samples[i - 1].wait_s) * PS_PER_S;

		json_array_append_new(rows, json_pack("{so sf sf}", "time_us",
						      microseconds(samples[i].time_ps), "gbps",
						      bits * PS_PER_NS / rank_ps, "stalled",
						      wait_ps / rank_ps));
	}
	return rows;
}

static json_t *profile_latencies(const struct histogram *latencies)
{
	json_t *points = json_array();

	for (unsigned i = 0; latencies->count && i <= LATENCY_POINTS; i++)
		json_array_append_new(points, microseconds(histogram_percentile(
						      latencies, (double)i / LATENCY_POINTS)));
	return points;
}

static json_t *profile_flows(const struct sim_result *result)
{
	g_autoptr(GArray) rates = g_array_new(false, false, sizeof(double));

	for (unsigned flow = 0; flow < result->workload->flow_count; flow++) {
		double gbps = results_flow_gbps(&result->transfers->flows[flow]);

		g_array_append_val(rates, gbps);
	}
	return sim_report_profile(rates);
}

static json_t *describe_plots(const struct sim_result *result)
{
	const struct topo *topo = result->workload->topo;
	uint32_t cable = topo_port_at(topo, result->workload->ranks[0])->cable;

	return json_pack("{sf so so so}", "port_gbps",
			 topo_link_data_mbps(&topo->cables[cable].link) / 1000.0, "timeline",
			 describe_timeline(result), "latency_us",
			 profile_latencies(&result->transfers->latencies), "flow_gbps",
			 profile_flows(result));
}

json_t *sim_report(const struct sim_result *result, const struct sim_report_options *options)
{
	json_t *report = json_pack("{so}", "topology", channel_text(options->topology));

	json_object_update_new(report, results_report(result->workload, result->transfers));
	add_outcome(report, result);
	add_settings(report, result);
	add_ethernet(report, result);
	add_drops(report, result);
	sim_report_links(report, result, options);
	json_object_set_new(report, "events", describe_events(result));
	json_object_set(report, "faults", result->faults);
	if (options->has_plots)
		json_object_set_new(report, "plots", describe_plots(result));
	if (options->has_lists)
		json_object_set_new(report, "flow_list",
				    results_report_flows(result->workload, result->transfers));
	return report;
}
