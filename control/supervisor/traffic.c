#include "control/supervisor/traffic.h"

#include "control/assembly/nodes.h"
#include "control/supervisor/census.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/standstill.h"
#include "topo/lookup.h"

enum {
	POLL_MS = 40,
	/*
	 * Each poll without progress is answered by every process, so each has had that many
	 * chances to forward, however busy the machine is.
	 */
	STILL_POLLS = 12,
	/* A packet may have to wait for this many full ones, on a link that is only slow. */
	STILL_PACKETS = 64,
};

struct run {
	struct fabric *fabric;
	struct traffic_order order;
	unsigned id, flow_count;
	GPtrArray *processes; /* that take part */

	struct traffic_tally tally;
	uint64_t drops_before, drops;
	unsigned cuts_before, still_polls;
	ps_t moved_ps, patience_ps;
};

static json_t *run_request(const struct run *run, const char *call)
{
	return json_pack("{ss si}", "call", call, "id", run->id);
}

static void run_free(void *data)
{
	g_autofree struct run *run = data;
	g_autoptr(json_t) request = run_request(run, "traffic-close");

	for (unsigned i = 0; i < run->processes->len; i++)
		process_tell(run->processes->pdata[i], request);
	processes_await(run->fabric, NULL);
	g_ptr_array_unref(run->processes);
	json_decref(run->order.context);
}

uint64_t traffic_count_drops(struct fabric *fabric)
{
	g_autoptr(json_t) counts = processes_call(fabric, json_pack("{ss}", "call", "drops"));
	uint64_t sum = 0;
	json_t *count;
	size_t i;

	json_array_foreach(counts, i, count)
		sum += (uint64_t)json_integer_value(count);
	return sum;
}

/* Switches count drops and not whose they were, so other traffic's can be taken for ours. */
static uint64_t lost_packets(const struct run *run)
{
	uint64_t drops = run->drops - MIN(run->drops, run->drops_before);

	return MIN(drops, run->tally.sent - MIN(run->tally.sent, run->tally.received));
}

static json_t *describe_outcome(const struct run *run, bool is_stuck)
{
	const struct traffic_tally *tally = &run->tally;
	uint64_t lost = lost_packets(run);
	double seconds = tally->received
				 ? (double)(tally->last_received_ps - tally->started_ps) / PS_PER_S
				 : 0;
	double per_second = seconds > 0 ? 1 / seconds : 0;
	json_t *outcome = json_pack(
		"{sI sI sI sI sf sI sI si sf sf}", "sent", tally->sent, "received", tally->received,
		"corrupt", tally->corrupt, "reordered", tally->reordered, "gbps",
		8e-9 * (double)tally->received_bytes * per_second, "lost", lost, "stuck",
		tally->sent - MIN(tally->sent, tally->received + lost), "flows", run->flow_count,
		"seconds", seconds, "mpps", 1e-6 * (double)tally->received * per_second);

	standstill_describe(run->fabric, is_stuck, outcome);
	return outcome;
}

static bool take_tally(struct run *run, GError **error)
{
	run->tally = TRAFFIC_TALLY_EMPTY;
	for (unsigned i = 0; i < run->processes->len; i++) {
		g_autoptr(json_t) reply = process_call(run->processes->pdata[i],
						       run_request(run, "traffic-tally"), error);

		if (!reply)
			return false;

		struct traffic_tally part = shard_tally_from_json(reply);

		traffic_tally_add(&run->tally, &part);
	}
	return true;
}

static uint64_t progress(const struct run *run)
{
	return run->tally.sent + run->tally.received + lost_packets(run);
}

/* Returns the outcome; or NULL, with an error unless the run goes on. */
static json_t *judge(struct run *run, GError **error)
{
	const struct traffic_tally *tally = &run->tally;
	uint64_t before = progress(run), received_before = tally->received;
	ps_t now_ps = fabric_now(run->fabric);

	if (fabric_is_paused(run->fabric)) {
		run->still_polls = 0;
		return NULL;
	}
	if (!take_tally(run, error))
		return NULL;
	if (!tally->is_sending && tally->received >= tally->sent)
		return describe_outcome(run, false);
	if (tally->received == received_before)
		run->drops = traffic_count_drops(run->fabric);
	if (progress(run) != before) {
		run->still_polls = 0;
		run->moved_ps = now_ps;
		return NULL;
	}
	if (++run->still_polls < STILL_POLLS)
		return NULL;
	/* What was on a pulled cable, or in a process that died, is on no counter. */
	if (run->cuts_before != run->fabric->cuts && census_finds_nothing(run->fabric))
		run->drops = run->drops_before + tally->sent;
	if (!tally->is_sending && tally->received + lost_packets(run) == tally->sent)
		return describe_outcome(run, false);
	/* Packets that wait for a stopped process are in no deadlock. */
	if (now_ps - run->moved_ps <= run->patience_ps ||
	    !processes_check_running(run->fabric, error))
		return NULL;
	return describe_outcome(run, true);
}

static json_t *poll_run(void *data, GError **error)
{
	struct run *run = data;
	g_autoptr(json_t) outcome = judge(run, error);

	if (outcome && run->order.reword)
		return run->order.reword(run->order.context, outcome);
	return g_steal_pointer(&outcome);
}

/* Finds the processes that take part, and returns a list of the ranks in each. */
static json_t *group_ranks(struct run *run)
{
	json_t *groups = json_array();

	for (unsigned rank = 0; rank < run->order.pattern.rank_count; rank++)
		processes_group(run->processes, groups,
				fabric_process(run->fabric, run->order.ranks[rank].node),
				json_integer(rank));
	return groups;
}

/* Opens the ports of some ranks, all in `process`, and fills in their `addresses`. */
static bool open_ranks(const struct run *run, struct process *process, const json_t *ranks,
		       json_t *addresses, GError **error)
{
	json_t *request = run_request(run, "traffic-open"), *ports = json_array(), *rank;
	size_t i;

	json_array_foreach(ranks, i, rank) {
		struct topo_end end = run->order.ranks[json_integer_value(rank)];

		json_array_append_new(ports,
				      json_pack("{si si}", "node", end.node, "port", end.port));
	}
	json_object_set_new(request, "ports", ports);
	json_object_set_new(request, "pkey", json_integer(run->order.pkey));

	g_autoptr(json_t) opened = process_call(process, request, error);

	if (!opened)
		return false;
	json_array_foreach(ranks, i, rank)
		json_array_set(addresses, (size_t)json_integer_value(rank),
			       json_array_get(opened, i));
	return true;
}

/* For each rank, the addresses that it sends to. */
static json_t *list_targets(struct run *run, const json_t *addresses)
{
	g_autoptr(GArray) flows = pattern_flows(&run->order.pattern);
	json_t *targets = json_array();

	for (size_t rank = 0; rank < json_array_size(addresses); rank++)
		json_array_append_new(targets, json_array());
	for (unsigned i = 0; i < flows->len; i++) {
		struct pattern_flow flow = g_array_index(flows, struct pattern_flow, i);

		json_array_append(json_array_get(targets, flow.from),
				  json_array_get(addresses, flow.to));
	}
	run->flow_count = flows->len;
	return targets;
}

static void ask_to_send(const struct run *run, struct process *process, const json_t *ranks,
			const json_t *targets, json_t *plan)
{
	g_autoptr(json_t) request = run_request(run, "traffic-start");
	json_t *own = json_array(), *rank;
	size_t i;

	json_array_foreach(ranks, i, rank)
		json_array_append(own, json_array_get(targets, (size_t)json_integer_value(rank)));
	json_object_set_new(request, "targets", own);
	json_object_set(request, "plan", plan);
	process_ask(process, request, NULL);
}

/* The smallest MTU and the slowest link of the fabric set the packet size and our patience. */
static json_t *make_plan(struct run *run)
{
	const struct fabric *fabric = run->fabric;
	const struct traffic_order *order = &run->order;
	unsigned mtu = IB_MTU_MAX;
	ps_t packet_ps = 0;

	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++) {
		struct link_traits link = assembly_link(&fabric->topo->cables[cable]);

		mtu = MIN(mtu, link.mtu);
		packet_ps = MAX(packet_ps, link_serialise_ps(link.rate, IB_PACKET_MAX));
	}
	/* The manager may have rounded the lifetime up to twice what was asked. */
	run->patience_ps = 3 * fabric->options.hoq_life_ps +
			   (ps_t)(STILL_PACKETS * (double)packet_ps * fabric->options.slowdown);
	return json_pack("{sI si sI sI sI}", "size", order->size ? order->size : mtu, "mtu", mtu,
			 "count", order->count, "duration_ps", order->duration_ps, "sl", order->sl);
}

static bool begin(struct run *run, GError **error)
{
	g_autoptr(json_t) groups = group_ranks(run);
	g_autoptr(json_t) addresses = json_array();
	g_autoptr(json_t) plan = make_plan(run);

	for (unsigned rank = 0; rank < run->order.pattern.rank_count; rank++)
		json_array_append_new(addresses, json_null());
	for (unsigned i = 0; i < run->processes->len; i++)
		if (!open_ranks(run, run->processes->pdata[i], json_array_get(groups, i), addresses,
				error))
			return false;

	g_autoptr(json_t) targets = list_targets(run, addresses);

	run->drops = run->drops_before = traffic_count_drops(run->fabric);
	run->moved_ps = fabric_now(run->fabric);
	for (unsigned i = 0; i < run->processes->len; i++)
		ask_to_send(run, run->processes->pdata[i], json_array_get(groups, i), targets,
			    plan);
	return processes_await(run->fabric, error);
}

static bool check_ranks(const struct fabric *fabric, const struct traffic_order *order,
			GError **error)
{
	const struct topo *topo = fabric->topo;

	for (unsigned rank = 0; rank < order->pattern.rank_count; rank++) {
		struct topo_end end = order->ranks[rank];

		if (topo->nodes[end.node].type == TOPO_SWITCH)
			return error_input(error,
					   "%s is a switch, and only hosts send and receive data",
					   topo->nodes[end.node].name);
		if (!ports_check_path(fabric, order->ranks[0], end, error))
			return false;
	}
	return true;
}

bool traffic_run(const struct api_call *call, const struct traffic_order *order, GError **error)
{
	if (!check_ranks(call->fabric, order, error))
		return false;

	struct run *run = g_new(struct run, 1);

	*run = (struct run){
		.fabric = call->fabric,
		.order = *order,
		.id = ++call->fabric->last_id,
		.cuts_before = call->fabric->cuts,
		.processes = g_ptr_array_new(),
	};
	json_incref(order->context);
	if (!begin(run, error)) {
		run_free(run);
		return false;
	}
	run->order.ranks = NULL;
	client_poll(call->client, POLL_MS, poll_run, run, run_free);
	return true;
}
