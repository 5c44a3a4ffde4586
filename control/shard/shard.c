#include "control/api/state_dir.h"
#include "control/assembly/nodes.h"
#include "control/shard/internal.h"

static const struct {
	const char *name;
	shard_handler *handle;
} calls[] = {
	{ "meet", shard_meet },
	{ "plug", shard_plug },
	{ "unplug", shard_unplug },
	{ "tap", shard_tap },
	{ "untap", shard_untap },
	{ "start", shard_start },
	{ "wake", shard_wake },
	{ "is-joining", shard_is_joining },
	{ "progress", shard_progress },
	{ "interfaces", shard_interfaces },
	{ "guest-enter", shard_guest_enter },
	{ "guest-leave", shard_guest_leave },
	{ "guest-ports", shard_guest_ports },
	{ "sm-start", shard_sm_start },
	{ "sm-stop", shard_sm_stop },
	{ "managers", shard_managers },
	{ "pkey", shard_pkey },
	{ "ports", shard_ports },
	{ "counters", shard_counters },
	{ "qps", shard_qps },
	{ "drops", shard_drops },
	{ "tables", shard_tables },
	{ "decide", shard_decide },
	{ "fault-add", shard_fault_add },
	{ "fault-tally", shard_fault_tally },
	{ "fault-remove", shard_fault_remove },
	{ "traffic-open", shard_traffic_open },
	{ "traffic-start", shard_traffic_start },
	{ "traffic-tally", shard_traffic_tally },
	{ "traffic-close", shard_traffic_close },
	{ "workload-open", shard_workload_open },
	{ "workload-join", shard_workload_join },
	{ "workload-start", shard_workload_start },
	{ "workload-rest", shard_workload_rest },
	{ "workload-results", shard_workload_results },
	{ "workload-close", shard_workload_close },
};

static json_t *dispatch(struct shard_call *call, GError **error)
{
	const char *name = json_string_value(json_object_get(call->request, "call"));

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (g_str_equal(name, calls[i].name))
			return calls[i].handle(call, error);
	g_error("a shard has no call '%s'", name);
}

static void answer(struct watch *watch)
{
	struct shard *shard = owner_of(watch, struct shard, channel_watch);
	struct shard_call call = { .shard = shard };
	enum channel_event event = channel_try_receive(shard->channel, &call.request, &call.fds);
	g_autoptr(GError) error = NULL;

	if (event == CHANNEL_CLOSED)
		worker_stop(shard->worker);
	if (event != CHANNEL_MESSAGE)
		return;

	json_t *result = dispatch(&call, &error);

	if (error)
		channel_reply_error(shard->channel, error);
	else
		channel_reply(shard->channel, result, NULL);
	channel_fds_close(&call.fds);
	json_decref(call.request);
}

static void log_event(void *context, const char *label, const char *text)
{
	state_dir_log(((const struct shard *)context)->plan->log_fd, label, "%s", text);
}

static bool set_up(struct shard *shard, GError **error)
{
	const struct shard_plan *plan = shard->plan;
	const struct worker_setup setup = {
		.doorbell = plan->doorbell,
		.doorbell_fd = plan->doorbell_fd,
		.origin_ns = plan->origin_ns,
		.slowdown = plan->slowdown,
		.log = log_event,
		.context = shard,
	};

	shard->worker = worker_create(&setup, error);
	if (!shard->worker)
		return false;
	for (unsigned i = 0; i < plan->nodes->len; i++) {
		uint32_t index = shard_node_index(shard, i);

		shard->nodes[index] =
			assembly_node(plan->topo, index, worker_driver(shard->worker));
		worker_adopt(shard->worker, shard->nodes[index], plan->pools[index],
			     plan->topo->nodes[index].name);
	}
	return worker_watch(shard->worker, plan->channel_fd, WATCH_LEVEL, &shard->channel_watch,
			    error);
}

int shard_main(const struct shard_plan *plan)
{
	g_autoptr(GError) error = NULL;
	struct shard shard = {
		.plan = plan,
		.topo = plan->topo,
		.channel = channel_new(plan->channel_fd),
		.channel_watch.ready = answer,
		.nodes = g_new0(struct node *, plan->topo->node_count),
		.hosts = g_new0(struct verbs_host *, plan->topo->host_count),
		.rdma_cms = g_new0(struct ucma *, plan->topo->host_count),
		.interfaces = g_ptr_array_new(),
		.managers = g_ptr_array_new(),
		.traffic_runs =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.workloads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};

	if (!set_up(&shard, &error)) {
		channel_reply_error(shard.channel, error);
		return EXIT_FAILURE;
	}
	channel_reply(shard.channel, NULL, NULL);
	worker_run(shard.worker);
	return EXIT_SUCCESS;
}

GArray *shard_descriptors(const struct shard_plan *plan)
{
	const int own[] = { plan->doorbell_fd, plan->channel_fd, plan->log_fd };
	GArray *fds =
		g_array_append_vals(g_array_new(false, false, sizeof(int)), own, G_N_ELEMENTS(own));

	if (plan->sought_fd >= 0)
		return g_array_append_val(fds, plan->sought_fd);
	for (unsigned i = 0; i < plan->nodes->len; i++) {
		uint32_t host = plan->topo->nodes[g_array_index(plan->nodes, uint32_t, i)].host;

		if (host == TOPO_NONE || !plan->keeper)
			continue;

		const struct netns_host *namespaces = netns_keeper_host(plan->keeper, host);

		for (unsigned rail = 0; rail < namespaces->interface_count; rail++) {
			g_array_append_val(fds, namespaces->interfaces[rail].tap_fd);
			g_array_append_val(fds, namespaces->interfaces[rail].route_fd);
		}
	}
	return fds;
}
