#include "control/supervisor/workload.h"

#include "control/shard/workload_messages.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/standstill.h"
#include "control/supervisor/traffic.h"

/* Time for every process to hear when the start is, so that all ranks begin together. */
#define START_DELAY_PS (5 * PS_PER_MS)
#define START_DELAY_PER_PROCESS_PS (200 * PS_PER_US)
#define NOT_AT_REST UINT64_MAX

enum {
	POLL_MS = 20
};

struct launch {
	struct fabric *fabric;
	struct workload *workload;
	bool lists_flows;
	unsigned id;
	GPtrArray *processes; /* that have ranks */
	uint64_t drops_before;
	uint64_t packets_at_rest; /* at the last poll */
};

static json_t *launch_request(const struct launch *launch, const char *call)
{
	return json_pack("{ss si}", "call", call, "id", launch->id);
}

static void launch_free(void *data)
{
	g_autofree struct launch *launch = data;
	g_autoptr(json_t) request = launch_request(launch, "workload-close");

	for (unsigned i = 0; i < launch->processes->len; i++)
		process_tell(launch->processes->pdata[i], request);
	processes_await(launch->fabric, NULL);
	g_ptr_array_unref(launch->processes);
	workload_free(launch->workload);
}

/* Returns an array of the answers, or NULL with the first error. Takes over `request`. */
static json_t *ask_all(const struct launch *launch, json_t *request, GError **error)
{
	g_autoptr(json_t) answers = json_array();
	bool has_failed = false;

	for (unsigned i = 0; i < launch->processes->len; i++)
		process_ask(launch->processes->pdata[i], request, NULL);
	json_decref(request);
	for (unsigned i = 0; i < launch->processes->len; i++) {
		json_t *answer =
			process_answer(launch->processes->pdata[i], has_failed ? NULL : error);

		has_failed |= json_array_append_new(answers, answer) != 0;
	}
	return has_failed ? NULL : g_steal_pointer(&answers);
}

/* Adds the keys that every run of `traffic` has. RC delivers in order or not at all. */
static void add_packets(json_t *report, const struct launch *launch,
			const struct workload_results *results)
{
	uint64_t sent = results->sent_packets, received = results->received_packets;
	uint64_t drops = traffic_count_drops(launch->fabric);
	uint64_t missing = sent - MIN(sent, received);
	uint64_t lost = MIN(drops - MIN(drops, launch->drops_before), missing);
	double seconds = (double)results->time_ps / PS_PER_S;

	json_object_update_new(report,
			       json_pack("{sI sI si sI sI sf sf}", "sent", sent, "received",
					 received, "reordered", 0, "lost", lost, "stuck",
					 missing - lost, "seconds", seconds, "mpps",
					 seconds > 0 ? 1e-6 * (double)received / seconds : 0));
	standstill_describe(launch->fabric, results->failed_flows && missing && !lost, report);
}

static json_t *report_outcome(const struct launch *launch, GError **error)
{
	g_autoptr(json_t) parts =
		ask_all(launch, launch_request(launch, "workload-results"), error);
	g_autoptr(GError) failure = NULL;
	json_t *part;
	size_t i;

	if (!parts)
		return NULL;

	struct workload_results *results = results_create(launch->workload);

	json_array_foreach(parts, i, part)
		results_add_message(results, part);

	json_t *report = results_report(launch->workload, results);

	if (!results_judge(launch->workload, results, &failure))
		json_object_set_new(report, "failure", channel_text(failure->message));
	add_packets(report, launch, results);
	if (launch->lists_flows)
		json_object_set_new(report, "flow_list",
				    results_report_flows(launch->workload, results));
	results_free(results);
	return report;
}

/*
 * Processes answer at different moments, and one that was idle may since have got a message to pass
 * on. So a run is over only when two polls in a row find all idle, and nothing arrived between.
 */
static bool is_over(struct launch *launch, GError **error)
{
	g_autoptr(json_t) rests = ask_all(launch, launch_request(launch, "workload-rest"), error);
	uint64_t before = launch->packets_at_rest, packets = 0;
	json_t *rest;
	size_t i;

	launch->packets_at_rest = NOT_AT_REST;
	json_array_foreach(rests, i, rest) {
		if (!json_is_integer(rest))
			return false;
		packets += (uint64_t)json_integer_value(rest);
	}
	launch->packets_at_rest = packets;
	return rests && packets == before;
}

static json_t *poll_launch(void *data, GError **error)
{
	struct launch *launch = data;

	if (fabric_is_paused(launch->fabric) || !is_over(launch, error))
		return NULL;
	return report_outcome(launch, error);
}

static struct process *process_of(const struct launch *launch, unsigned rank)
{
	return fabric_process(launch->fabric, launch->workload->ranks[rank].node);
}

static bool enlist(struct launch *launch, GError **error)
{
	const struct workload *workload = launch->workload;
	g_autofree bool *has_flow = g_new0(bool, workload->rank_count);

	for (unsigned i = 0; i < workload->flow_count; i++)
		has_flow[workload->flows[i].from] = has_flow[workload->flows[i].to] = true;
	for (unsigned rank = 0; rank < workload->rank_count; rank++) {
		if (!has_flow[rank])
			continue;
		if (!ports_check_path(launch->fabric, workload->ranks[rank], workload->ranks[rank],
				      error))
			return false;
		if (!g_ptr_array_find(launch->processes, process_of(launch, rank), NULL))
			g_ptr_array_add(launch->processes, process_of(launch, rank));
	}
	return true;
}

/* Hands each end that a process has listed to the process at the flow's other end. */
static bool join_ends(const struct launch *launch, const json_t *lists, GError **error)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	g_autoptr(json_t) groups = json_array();
	json_t *ends, *end;
	size_t i, j;

	json_array_foreach(lists, i, ends)
		json_array_foreach(ends, j, end) {
			struct workload_flow flow =
				launch->workload->flows[run_end_from_message(end).flow];
			bool sends = process_of(launch, flow.from) == launch->processes->pdata[i];

			processes_group(others, groups,
					process_of(launch, sends ? flow.to : flow.from),
					json_incref(end));
		}
	json_array_foreach(groups, i, ends) {
		g_autoptr(json_t) request = launch_request(launch, "workload-join");

		json_object_set(request, "ends", ends);
		process_ask(others->pdata[i], request, NULL);
	}
	return processes_await(launch->fabric, error);
}

/* Takes over `message`. */
static bool open_ranks(const struct launch *launch, json_t *message, GError **error)
{
	json_t *request = launch_request(launch, "workload-open");

	json_object_set_new(request, "workload", message);

	g_autoptr(json_t) lists = ask_all(launch, request, error);

	return lists && join_ends(launch, lists, error);
}

static bool start_ranks(struct launch *launch, GError **error)
{
	json_t *request = launch_request(launch, "workload-start");

	launch->drops_before = traffic_count_drops(launch->fabric);

	ps_t start_ps = fabric_now(launch->fabric) + START_DELAY_PS +
			launch->processes->len * START_DELAY_PER_PROCESS_PS;

	json_object_set_new(request, "start_ps", json_integer((json_int_t)start_ps));

	g_autoptr(json_t) answers = ask_all(launch, request, error);

	return answers != NULL;
}

bool workload_launch(const struct api_call *call, const GArray *ranks,
		     const struct workload_options *options, GError **error)
{
	struct workload *workload = workload_create(call->fabric->topo, ranks, options, error);

	if (!workload)
		return false;

	struct launch *launch = g_new(struct launch, 1);

	*launch = (struct launch){
		.fabric = call->fabric,
		.workload = workload,
		.lists_flows = api_flag(call, "details"),
		.id = ++call->fabric->last_id,
		.processes = g_ptr_array_new(),
		.packets_at_rest = NOT_AT_REST,
	};
	if (!enlist(launch, error) ||
	    !open_ranks(launch, workload_message(ranks, options), error) ||
	    !start_ranks(launch, error)) {
		launch_free(launch);
		return false;
	}
	client_poll(call->client, POLL_MS, poll_launch, launch, launch_free);
	return true;
}
