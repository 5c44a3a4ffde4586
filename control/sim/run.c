#include "control/sim/run.h"

#include "control/sim/deadlock.h"
#include "control/workload/run.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

enum {
	/* Asking for the progress looks at every queue pair, so it is done this seldom for each. */
	STEPS_PER_FLOW = 64,
	STEPS_PER_LOOK_MIN = 1 << 16,
};

/* What acts on the fabric, or watches it, while a workload runs. */
struct session {
	struct sim_fabric *fabric;
	struct workload_run *run;
	struct sim_player *player;
	struct sim_sampler sampler;
	struct sim_watchdog watchdog;
	ps_t origin_ps;
	uint64_t first_hop;
	unsigned first_event;
};

const char *sim_outcome_name(enum sim_outcome outcome)
{
	static const char *const names[] = {
		[SIM_COMPLETED] = "completed",
		[SIM_FAILED] = "failed",
		[SIM_DEADLOCK] = "deadlock",
		[SIM_INTERRUPTED] = "interrupted",
	};

	return names[outcome];
}

static struct port *port_at(void *fabric, struct topo_end end)
{
	return sim_fabric_port(fabric, end);
}

static void prepare(struct session *session)
{
	run_prepare(session->run, sim_fabric_now(session->fabric));
	while (!run_is_idle(session->run) && sim_fabric_step(session->fabric, PS_NEVER))
		continue;
}

static void start(struct session *session, struct sim_result *result, const GArray *script)
{
	struct sim_fabric *fabric = session->fabric;

	session->origin_ps = sim_fabric_now(fabric);
	session->first_hop = fabric->virtual.world.packet_hops;
	session->first_event = fabric->events->len;
	sim_tally_begin(fabric);
	sim_sampler_start(&session->sampler, &result->timeline, fabric, result->workload);
	sim_watchdog_start(&session->watchdog, fabric);
	session->player = sim_player_start(fabric, script);
	run_start(session->run, session->origin_ps);
}

static bool goes_on(struct session *session)
{
	return !run_is_idle(session->run) && !session->watchdog.loop &&
	       sim_fabric_step(session->fabric, PS_NEVER);
}

static void run_to_end(struct session *session, const struct workload *workload)
{
	uint64_t steps_per_look =
		STEPS_PER_LOOK_MIN + (uint64_t)STEPS_PER_FLOW * workload->flow_count;

	for (uint64_t left = 0; goes_on(session); left--) {
		if (left)
			continue;
		session->fabric->progress.share = run_progress(session->run);
		left = steps_per_look;
	}
}

static void collect(struct session *session, struct sim_result *result)
{
	struct sim_fabric *fabric = session->fabric;

	sim_sampler_stop(&session->sampler);
	sim_tally_read(&result->tally, fabric);
	result->elapsed_ps = sim_fabric_now(fabric) - session->origin_ps;
	result->transfers = results_copy(result->workload, run_results(session->run));
	result->packet_hops = fabric->virtual.world.packet_hops - session->first_hop;
	result->events = sim_fabric_copy_events(fabric, session->first_event, session->origin_ps);
	result->faults = sim_player_faults(session->player);
	result->changes_missed = sim_player_changes_left(session->player);
	sim_player_end(session->player);
}

static void explain_deadlock(struct sim_result *result)
{
	g_autoptr(GString) loop = g_string_new(NULL);

	for (unsigned i = 0; i < result->credit_loop->len; i++) {
		struct topo_end end = g_array_index(result->credit_loop, struct topo_end, i);

		g_string_append_printf(loop, "%s%s", i ? " -> " : "",
				       topo_port_name(result->workload->topo, end).text);
	}
	error_failed(
		&result->failure,
		"deadlock: each of %s waits for credit from the next, and the last from the "
		"first; %s",
		loop->str,
		topo_is_ethernet(result->workload->topo,
				 g_array_index(result->credit_loop, struct topo_end, 0))
			? "on Ethernet that credit is the end of a pause, and --pfc off has none"
			: "--routing updn makes no such loop");
}

static enum sim_outcome judge(struct session *session, struct sim_result *result)
{
	if (!sim_fabric_may_go_on(session->fabric, &result->failure))
		return SIM_INTERRUPTED;
	if (results_judge(result->workload, result->transfers, &result->failure))
		return SIM_COMPLETED;
	/* Senders with a short timeout give up before the watchdog is sure. */
	sim_watchdog_await_verdict(&session->watchdog);
	if (!session->watchdog.loop)
		return SIM_FAILED;
	result->credit_loop = g_array_ref(session->watchdog.loop);
	g_clear_error(&result->failure);
	explain_deadlock(result);
	return SIM_DEADLOCK;
}

struct sim_result *sim_run(struct sim_fabric *fabric, const struct workload *workload,
			   const GArray *script, GError **error)
{
	struct session session = { .fabric = fabric };

	sim_fabric_begin(fabric, workload->options.name);
	session.run = run_open(workload, port_at, fabric, error);
	if (!session.run)
		return NULL;

	struct sim_result *result = g_new0(struct sim_result, 1);

	result->workload = workload;
	result->settings = fabric->settings;
	result->engine = sim_fabric_master(fabric).engine;
	result->bring_up_ps = fabric->bring_up_ps;
	prepare(&session);
	start(&session, result, script);
	run_to_end(&session, workload);
	collect(&session, result);
	run_close(session.run);
	result->outcome = judge(&session, result);
	sim_watchdog_stop(&session.watchdog);
	return result;
}

void sim_result_free(struct sim_result *result)
{
	g_clear_error(&result->failure);
	g_clear_pointer(&result->credit_loop, g_array_unref);
	results_free(result->transfers);
	sim_tally_clear(&result->tally);
	g_array_unref(result->events);
	json_decref(result->faults);
	g_free(result);
}

double sim_result_busbw_gbps(const struct sim_result *result)
{
	return result->failure ? 0
			       : workload_busbw_gbps(result->workload, result->transfers->time_ps);
}
