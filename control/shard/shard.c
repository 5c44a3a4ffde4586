#include <poll.h>

#include "control/api/state_dir.h"
#include "control/assembly/ethernet.h"
#include "control/shard/internal.h"

static const struct {
	const char *name;
	shard_handler *handle;
	bool needs_run; /* which a process that has started anew has never heard of */
} calls[] = {
	{ "meet", .handle = shard_meet },
	{ "plug", .handle = shard_plug },
	{ "unplug", .handle = shard_unplug },
	{ "reset", .handle = shard_reset },
	{ "follow", .handle = shard_follow },
	{ "unsettled", .handle = shard_unsettled },
	{ "park", .handle = shard_park },
	{ "census", .handle = shard_census },
	{ "go-on", .handle = shard_go_on },
	{ "tap", .handle = shard_tap },
	{ "untap", .handle = shard_untap },
	{ "start", .handle = shard_start },
	{ "wake", .handle = shard_wake },
	{ "is-joining", .handle = shard_is_joining },
	{ "progress", .handle = shard_progress },
	{ "interfaces", .handle = shard_interfaces },
	{ "guest-enter", .handle = shard_guest_enter },
	{ "guest-leave", .handle = shard_guest_leave },
	{ "guest-ports", .handle = shard_guest_ports },
	{ "sm-start", .handle = shard_sm_start },
	{ "sm-stop", .handle = shard_sm_stop },
	{ "managers", .handle = shard_managers },
	{ "pkey", .handle = shard_pkey },
	{ "ports", .handle = shard_ports },
	{ "counters", .handle = shard_counters },
	{ "qps", .handle = shard_qps },
	{ "load", .handle = shard_load },
	{ "vitals", .handle = shard_vitals },
	{ "breakpoints", .handle = shard_breakpoints },
	{ "await", .handle = shard_await },
	{ "rest", .handle = shard_rest },
	{ "find", .handle = shard_find },
	{ "pick", .handle = shard_pick },
	{ "push", .handle = shard_push },
	{ "occupants", .handle = shard_occupants },
	{ "drops", .handle = shard_drops },
	{ "tables", .handle = shard_tables },
	{ "route", .handle = shard_route },
	{ "ecmp-groups", .handle = shard_ecmp_groups },
	{ "decide", .handle = shard_decide },
	{ "inject", .handle = shard_inject },
	{ "fault-add", .handle = shard_fault_add },
	{ "fault-tally", .handle = shard_fault_tally },
	{ "fault-remove", .handle = shard_fault_remove },
	{ "traffic-open", .handle = shard_traffic_open },
	{ "traffic-start", .handle = shard_traffic_start, .needs_run = true },
	{ "traffic-tally", .handle = shard_traffic_tally, .needs_run = true },
	{ "traffic-close", .handle = shard_traffic_close },
	{ "workload-open", .handle = shard_workload_open },
	{ "workload-join", .handle = shard_workload_join, .needs_run = true },
	{ "workload-start", .handle = shard_workload_start, .needs_run = true },
	{ "workload-rest", .handle = shard_workload_rest, .needs_run = true },
	{ "workload-results", .handle = shard_workload_results, .needs_run = true },
	{ "workload-close", .handle = shard_workload_close },
};

static bool check_run(const struct shard_call *call, GError **error)
{
	return g_hash_table_contains(call->shard->traffic_runs, shard_run_key(call)) ||
	       g_hash_table_contains(call->shard->workloads, shard_run_key(call)) ||
	       error_failed(error, "a host's process has died during the run; see `ibemu logs`");
}

static json_t *dispatch(struct shard_call *call, GError **error)
{
	const char *name = member_optional_text(call->request, "call");

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (g_str_equal(name, calls[i].name))
			return !calls[i].needs_run || check_run(call, error)
				       ? calls[i].handle(call, error)
				       : NULL;
	g_error("a shard has no call '%s'", name);
}

static void answer_one(struct shard *shard)
{
	struct shard_call call = { .shard = shard };
	enum channel_event event = channel_try_receive(shard->channel, &call.request, &call.fds);
	g_autoptr(GError) error = NULL;

	if (event == CHANNEL_CLOSED) {
		worker_stop(shard->worker);
		shard->is_parked = false;
	}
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

static void answer(struct watch *watch)
{
	struct shard *shard = owner_of(watch, struct shard, channel_watch);

	for (answer_one(shard); shard->is_parked; answer_one(shard))
		poll(&(struct pollfd){ .fd = shard->plan->channel_fd, .events = POLLIN }, 1, -1);
}

/* NULL if it has none, or gets them when it is woken. */
static struct netns_interface *inherited_devices(const struct shard_plan *plan, uint32_t node,
						 unsigned *count)
{
	uint32_t host = plan->topo->nodes[node].host;

	*count = 0;
	if (host == TOPO_NONE || !plan->keeper || plan->sought_fd >= 0)
		return NULL;

	const struct netns_host *namespaces =
		netns_keeper_host(plan->keeper, plan->topo->hosts[host].number - 1);

	*count = namespaces->interface_count;
	return namespaces->interfaces;
}

void shard_log(void *context, const char *label, const char *text)
{
	state_dir_log(((const struct shard *)context)->plan->log_fd, label, "%s", text);
}

static bool set_up(struct shard *shard, GError **error)
{
	const struct shard_plan *plan = shard->plan;
	const struct worker_setup setup = {
		.doorbell = plan->doorbell,
		.doorbell_fd = plan->doorbell_fd,
		.clock = plan->clock,
		.slowdown = plan->slowdown,
		.poll_ps = plan->poll_ps,
		.log = shard_log,
		.context = shard,
	};

	shard->worker = worker_create(&setup, error);
	if (!shard->worker)
		return false;
	for (unsigned i = 0, count; i < plan->members->len; i++) {
		uint32_t node = shard_node_index(shard, i);
		struct netns_interface *devices = inherited_devices(plan, node, &count);

		shard_make_member(shard, &g_array_index(plan->members, struct shard_member, i));
		if (devices)
			shard->devices[plan->topo->nodes[node].host] = devices;
	}
	assembly_ethernet_set_up(shard->topo, shard->nodes);
	return worker_watch(shard->worker, plan->channel_fd, WATCH_LEVEL, &shard->channel_watch,
			    error);
}

int shard_main(const struct shard_plan *plan)
{
	g_autoptr(GError) error = NULL;
	struct shard shard = {
		.plan = plan,
		.topo = topo_ref(plan->topo),
		.channel = channel_new(plan->channel_fd),
		.channel_watch.ready = answer,
		.nodes = g_new0(struct node *, plan->topo->node_count),
		.hosts = g_new0(struct verbs_host *, plan->topo->host_count),
		.rdma_cms = g_new0(struct ucma *, plan->topo->host_count),
		.devices = g_new0(struct netns_interface *, plan->topo->host_count),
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
		g_array_append_val(fds, plan->sought_fd);
	for (unsigned i = 0, count; i < plan->members->len; i++) {
		const struct netns_interface *devices = inherited_devices(
			plan, g_array_index(plan->members, struct shard_member, i).node, &count);

		for (unsigned rail = 0; rail < count; rail++) {
			g_array_append_val(fds, devices[rail].tap_fd);
			g_array_append_val(fds, devices[rail].route_fd);
		}
	}
	return fds;
}
