/* The call "start": starts the managers and IPoIB, and answers when the hosts can talk. */
#include "control/api/member.h"
#include "control/assembly/ethernet_report.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/managers.h"
#include "control/supervisor/opensms.h"
#include "control/supervisor/process.h"

enum {
	POLL_MS = 4,
	NODES_PER_POLL_MS = 400,
	/* The time allowed: a base, a share for each node, and what slow links add for each. */
	PATIENCE_MS = 30000,
	PATIENCE_PER_NODE_MS = 20,
	SLOWDOWN_PER_MS_PER_NODE = 50,
};

struct waiting {
	struct fabric *fabric;
	int64_t deadline_us;
	/* By the last poll. Within one, a host may answer before the manager that finishes it. */
	bool has_swept;
	bool has_verified;
	bool awaits_opensm; /* false in the call that comes before OpenSM starts */
};

/* What all processes report, together. */
struct progress {
	json_t *notices;
	const char *routing;
	const char *failure;   /* a manager has given up */
	const char *late;      /* a port whose IPoIB is not ready */
	const char *unreached; /* one that no manager has configured */
	const char *silent;    /* a process that does not answer */
	json_int_t silent_ports;
	bool is_sweeping;
};

/* A standby has a master, and nothing to say of the subnet. */
static void add_manager(struct progress *progress, const json_t *manager)
{
	json_t *notice = json_object_get(manager, "notice");
	const char *routing = member_optional_text(manager, "routing");

	if (member_is_true(manager, "sweeping"))
		progress->is_sweeping = true;
	else if (json_is_string(json_object_get(manager, "master")))
		return;
	else if (!member_is_true(manager, "up"))
		progress->failure =
			json_is_string(notice) ? json_string_value(notice) : "it gave no reason";
	else if (json_is_string(notice))
		json_array_append_new(progress->notices,
				      json_sprintf("%s; routing with %s instead",
						   json_string_value(notice), routing));
	if (!progress->routing)
		progress->routing = routing;
	progress->silent_ports += member_integer(manager, "silent_ports");
}

static void add_waiting(struct progress *progress, const json_t *port)
{
	const char *name = member_optional_text(port, "name");

	if (!progress->late)
		progress->late = name;
	if (!progress->unreached && !member_is_true(port, "configured"))
		progress->unreached = name;
}

static void gather(struct progress *progress, const struct waiting *waiting, const json_t *results)
{
	const struct fabric *fabric = waiting->fabric;
	bool is_managed = fabric->options.opensm ? waiting->awaits_opensm : fabric->options.manager;
	json_t *result, *manager, *port;
	size_t process, i;

	json_array_foreach(results, process, result) {
		if (json_is_null(result))
			progress->silent = fabric->processes[process]->name;
		json_array_foreach(json_object_get(result, "managers"), i, manager)
			add_manager(progress, manager);
		if (is_managed)
			json_array_foreach(json_object_get(result, "waiting"), i, port)
				add_waiting(progress, port);
	}
}

static json_t *first_notices(const struct fabric *fabric)
{
	if (!fabric->refusal)
		return json_array();
	return json_pack(
		"[o]",
		json_sprintf(
			"running with --no-netns: verbs, librdmacm and MPI work, but IP traffic does not cross the fabric. The reason: %s",
			fabric->refusal));
}

static bool check_opensms(const struct progress *progress, const struct fabric *fabric,
			  bool is_overdue, GError **error)
{
	const char *log = fabric->opensms[0].log;

	for (unsigned i = 0; i < fabric->opensm_count; i++)
		if (!opensm_is_running(fabric, &fabric->opensms[i]))
			return error_failed(
				error,
				"OpenSM has ended before the hosts could talk; see `ibemu logs` and %s",
				fabric->opensms[i].log);
	if (is_overdue && progress->unreached)
		return error_failed(error, "OpenSM has not activated %s; see %s",
				    progress->unreached, log);
	return !is_overdue ||
	       error_failed(error, "OpenSM has not let %s join the broadcast group; see %s",
			    progress->late, log);
}

static bool check_progress(const struct progress *progress, const struct waiting *waiting,
			   GError **error)
{
	bool is_overdue = g_get_monotonic_time() > waiting->deadline_us;

	if (progress->silent)
		return error_failed(error, "the process of %s has failed; see `ibemu logs`",
				    progress->silent);
	if (progress->late && waiting->fabric->opensm_count)
		return check_opensms(progress, waiting->fabric, is_overdue, error);
	if (progress->failure)
		return error_failed(error, "the subnet manager failed: %s; see `ibemu logs`",
				    progress->failure);
	if (progress->is_sweeping)
		return !is_overdue ||
		       error_failed(error, "the subnet manager has not finished; see `ibemu logs`");
	if (progress->unreached && progress->silent_ports && waiting->has_swept)
		return error_failed(
			error,
			"the subnet manager cannot reach %s: a directed route has at most 63 hops, and every node on it must answer; `ibemu logs` names the last port that did",
			progress->unreached);
	return !progress->late || !is_overdue ||
	       error_failed(error, "%s has not joined the broadcast group; see `ibemu logs`",
			    progress->late);
}

static json_t *describe_start(const struct fabric *fabric, const struct progress *progress)
{
	const char *routing =
		fabric->opensm_count ? opensm_engine(fabric->opensms) : progress->routing;

	if (progress->silent_ports)
		json_array_append_new(
			progress->notices,
			json_sprintf(
				"warning: the subnet manager found nothing beyond %" JSON_INTEGER_FORMAT
				" of the ports whose links are up; `ibemu logs` names them",
				progress->silent_ports));
	return json_pack("{si si si si ss? sb sO}", "switches", fabric->topo->switch_count, "hosts",
			 fabric->topo->host_count, "links", fabric->topo->cable_count, "processes",
			 fabric->process_count, "routing", routing, "netns",
			 !fabric->options.no_netns, "notices", progress->notices);
}

/* Given tables may cut hosts off from the manager. They are there to be judged, so `up` goes on. */
static void excuse_broken_routes(struct waiting *waiting, struct progress *progress)
{
	if (!waiting->fabric->topo->sm.policy.routes || progress->is_sweeping ||
	    waiting->has_verified)
		return;

	g_autoptr(json_t) verdict =
		api_verify(&(struct api_call){ .fabric = waiting->fabric }, NULL);
	json_int_t broken = member_integer(verdict, "unreachable");

	waiting->has_verified = true;
	if (!broken)
		return;
	progress->late = NULL;
	json_array_append_new(progress->notices,
			      json_sprintf("warning: the routes fail %" JSON_INTEGER_FORMAT
					   " of the pairs of ports; see `ibemu routes --verify`",
					   broken));
}

/* Returns the reply; or NULL, with an error unless it is too early to tell. */
static json_t *judge(struct waiting *waiting, GError **error)
{
	struct fabric *fabric = waiting->fabric;
	g_autoptr(json_t) results = processes_call(fabric, json_pack("{ss}", "call", "progress"));
	g_autoptr(json_t) notices = first_notices(fabric);
	struct progress progress = { .notices = notices };

	gather(&progress, waiting, results);
	if (!check_progress(&progress, waiting, error))
		return NULL;
	waiting->has_swept = !progress.is_sweeping;
	excuse_broken_routes(waiting, &progress);
	return progress.is_sweeping || progress.late ? NULL : describe_start(fabric, &progress);
}

static json_t *poll_progress(void *data, GError **error)
{
	struct waiting *waiting = data;
	json_t *result = judge(waiting, error);

	if (!result && !*error)
		return NULL;
	/* Standbys come after OpenSM, or they would be the masters until it has started. */
	if (result && waiting->awaits_opensm && !managers_start_all(waiting->fabric, error))
		g_clear_pointer(&result, json_decref);
	fabric_log(waiting->fabric, "%s", *error ? (*error)->message : "up");
	if (result)
		assembly_report_link_layer(result, waiting->fabric->topo);
	return result;
}

/* Asking wakes every process, so leave them time to work in between. */
static unsigned poll_period_ms(const struct fabric *fabric)
{
	return POLL_MS + fabric->process_count / 8 + fabric->topo->node_count / NODES_PER_POLL_MS;
}

static int64_t patience_us(const struct fabric *fabric)
{
	double per_node_ms =
		PATIENCE_PER_NODE_MS + fabric->options.slowdown / SLOWDOWN_PER_MS_PER_NODE;

	return (int64_t)(1000 * (PATIENCE_MS + fabric->topo->node_count * per_node_ms));
}

static bool start_clients(struct fabric *fabric, GError **error)
{
	g_autoptr(json_t) request = json_pack("{ss}", "call", "start");

	fabric->is_started = true;
	for (unsigned i = 0; i < fabric->process_count; i++)
		process_ask(fabric->processes[i], request, NULL);
	return processes_await(fabric, error) &&
	       (!fabric->options.manager || fabric->options.opensm ||
		managers_start_all(fabric, error));
}

json_t *api_start(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;

	if (!fabric->is_started && !start_clients(fabric, error))
		return NULL;

	struct waiting *waiting = g_new(struct waiting, 1);

	*waiting = (struct waiting){
		.fabric = fabric,
		.awaits_opensm = api_has(call, "opensm"),
		.deadline_us = g_get_monotonic_time() + patience_us(fabric),
	};
	opensms_adopt(fabric, json_object_get(call->request, "opensm"));
	client_poll(call->client, poll_period_ms(fabric), poll_progress, waiting, g_free);
	return NULL;
}
