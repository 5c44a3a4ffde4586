/* What the manager does when: a sweep, an update of the multicast tables, or nothing at all. */
#include "control/sm/admin.h"
#include "dataplane/node/slowdown.h"

/* Long enough for joins that were sent together to arrive together. */
#define GATHER_PS (10 * PS_PER_US)
#define SWEEP_AGAIN_PS (100 * PS_PER_MS)

enum {
	SWEEP_TRIES = 3
};

static sm_step end_discovery, end_sweep;

static sm_step *const sweep_steps[] = {
	sm_discover,
	end_discovery,
	sm_find_rivals,
	sm_elect,
	sm_take_office,
	sm_assign_lids,
	sm_route,
	sm_set_tables,
	sm_set_adaptive,
	sm_set_partitions,
	sm_set_qos,
	sm_arm_ports,
	sm_activate_switches,
	sm_activate_adapters,
	sm_set_congestion_control,
	sm_set_multicast,
	sm_check_reductions,
	sm_set_reductions,
	sm_answer_members,
	sm_answer_reductions,
	sm_send_reports,
	sm_recheck_sweep,
	end_sweep,
	NULL,
};
static sm_step *const abandon_steps[] = { end_sweep, NULL };
static sm_step *const update_steps[] = {
	sm_set_multicast,
	sm_set_reductions,
	sm_recheck_update,
	sm_answer_members,
	sm_answer_reductions,
	sm_send_reports,
	NULL,
};

static void log_subnet(const struct sm *sm)
{
	const struct sm_status status = sm_status(sm);

	if (status.notice)
		node_log(sm->port->node, "subnet manager: %s", status.notice);
	node_log(sm->port->node, "subnet up: %u %s and %u adapter ports, routed by %s",
		 status.switches, status.switches == 1 ? "switch" : "switches", status.end_ports,
		 route_engine_name(status.engine));
}

/* A master that was cut off may have been replaced meanwhile. */
static void end_discovery(struct sm *sm)
{
	const struct sm_port *own = sm->found->own_port;

	sm_subnet_close(sm->found);
	if (own && own->peer)
		return;
	sm_fail(sm, "the manager's own port has %s",
		sm->port->state == PORT_DOWN ? "no link" : "a neighbour that does not answer");
	sm_enter_state(sm, SM_DISCOVERING);
	sm_abandon_sweep(sm);
}

/* A dead link needs no second try: the port says when it is back. */
static void try_again(struct sm *sm)
{
	if (sm->port->state != PORT_DOWN && ++sm->failed_sweeps_in_a_row < SWEEP_TRIES)
		node_timer_start(sm->port->node, &sm->sweep_again,
				 node_slowed_ps(sm->port->node, SWEEP_AGAIN_PS));
}

static void end_sweep(struct sm *sm)
{
	g_clear_pointer(&sm->found, sm_subnet_free);
	g_clear_pointer(&sm->notice, g_free);
	sm->sweeps++;
	sm->is_sweeping = false;
	sm->is_up = !sm->failure && sm->subnet && sm->election.state == SM_MASTER;
	if (sm->is_up) {
		sm->notice = g_strdup(sm->subnet->plan->fallback_reason);
		log_subnet(sm);
	} else if (sm->election.state != SM_STANDBY) {
		sm->notice = g_strdup(sm->failure);
		try_again(sm);
	}
	if (sm->options.swept)
		sm->options.swept(sm->options.context);
}

void sm_abandon_sweep(struct sm *sm)
{
	sm->steps = abandon_steps;
}

void sm_forget_subnet(struct sm *sm)
{
	admin_cancel_readings(sm);
	sm_free_answers(sm);
	sm_forget_subscriptions(sm);
	sm_reductions_forget(sm);
	sm_groups_clear(&sm->groups);
	sm_groups_init(&sm->groups);
	g_array_set_size(sm->services, 0);
	g_hash_table_remove_all(sm->suspect_lids);
	g_clear_pointer(&sm->subnet, sm_subnet_free);
	sm->sweep_is_wanted = false;
}

void sm_fail(struct sm *sm, const char *format, ...)
{
	va_list args;

	if (sm->failure)
		return;
	va_start(args, format);
	sm->failure = g_strdup_vprintf(format, args);
	va_end(args);
	node_log(sm->port->node, "subnet manager: %s", sm->failure);
}

/* False if there is nothing to do. */
static bool choose_steps(struct sm *sm)
{
	g_clear_pointer(&sm->failure, g_free);
	if (sm->subnet && sm->subnet->unproven_links)
		sm->subnet->is_in_doubt = true;
	if (sm->sweep_is_wanted || g_hash_table_size(sm->suspect_lids)) {
		sm->is_partial = sm_mark_suspects(sm) && !sm->sweep_is_wanted;
		node_timer_stop(sm->port->node, &sm->sweep_again);
		sm->sweep_is_wanted = sm->own_link_has_changed = false;
		sm->is_sweeping = true;
		sm->began_as_master = sm->election.state == SM_MASTER;
		sm->steps = sweep_steps;
	} else {
		bool is_due =
			sm->answers_waiting.length || sm->notices->len || sm->reductions.is_due;

		sm->steps = sm->subnet && is_due ? update_steps : NULL;
	}
	return sm->steps != NULL;
}

void sm_advance(struct sm *sm)
{
	while (sm_window_is_idle(&sm->window) && !sm->routing) {
		if (!(sm->steps && *sm->steps) && !choose_steps(sm))
			return;

		sm_step *step = *sm->steps++;

		step(sm);
	}
}

static void on_wake(struct timer *timer)
{
	sm_advance(owner_of(timer, struct sm, wake));
}

void sm_wake_soon(struct sm *sm)
{
	if (!timer_is_running(&sm->wake))
		node_timer_start(sm->port->node, &sm->wake, GATHER_PS);
}

static void on_sweep_again(struct timer *timer)
{
	struct sm *sm = owner_of(timer, struct sm, sweep_again);

	sm->sweep_is_wanted = true;
	sm_advance(sm);
}

void sm_sweep(struct sm *sm)
{
	if (sm->election.state == SM_NOT_ACTIVE)
		return;
	if (sm->election.state == SM_STANDBY)
		sm_enter_state(sm, SM_DISCOVERING);
	sm->sweep_is_wanted = true;
	sm->failed_sweeps_in_a_row = 0;
	sm_wake_soon(sm);
}

/* A master whose own port is told of another has a rival that it did not know of. */
static void on_port_change(struct port_watcher *watcher, unsigned events)
{
	struct sm *sm = owner_of(watcher, struct sm, watcher);
	bool is_usurped = events & PORT_EVENT_MANAGER && sm->election.state == SM_MASTER &&
			  !port_has_lid(sm->port, sm->port->settings.sm_lid);
	bool has_been_down = events & PORT_EVENT_STATE && sm->port->state <= PORT_INIT;

	sm->own_link_has_changed |= has_been_down;
	if (is_usurped || has_been_down)
		sm_sweep(sm);
}

static void adopt_options(struct sm *sm, const struct sm_options *options)
{
	sm->options = *options;
	if (!options->hoq_life_ps)
		sm->options.hoq_life_ps = PS_NEVER;
	sm->policy = options->policy;
	sm->has_partitions = sm->policy.partitions != NULL;
	if (sm->has_partitions)
		g_ptr_array_ref(sm->policy.partitions);
	else
		topo_policy_reset_partitions(&sm->policy, TOPO_FULL);
}

void sm_renew_partitions(struct sm *sm, GPtrArray *partitions)
{
	g_ptr_array_ref(partitions);
	g_ptr_array_unref(sm->policy.partitions);
	sm->policy.partitions = partitions;
}

struct sm *sm_create(struct port *port, const struct sm_options *options)
{
	struct sm *sm = g_new0(struct sm, 1);

	mad_client_open(&sm->client, port);
	if (!sm_listen(sm) || !admin_start(sm) || !sm_reductions_listen(sm) ||
	    !mad_client_claim_sm(&sm->client)) {
		mad_client_close(&sm->client);
		g_free(sm);
		return NULL;
	}
	sm->port = port;
	adopt_options(sm, options);
	sm->lid_owners = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	sm->suspect_lids = g_hash_table_new(NULL, NULL);
	sm->services = g_array_new(false, false, sizeof(struct sm_service));
	sm_subscriptions_init(sm);
	sm_reductions_init(sm);
	sm_election_init(sm);
	sm->wake.fire = on_wake;
	sm->sweep_again.fire = on_sweep_again;
	sm->watcher.changed = on_port_change;
	adapter_watch(port, &sm->watcher);
	sm_window_init(sm);
	sm_groups_init(&sm->groups);
	sm_sweep(sm);
	return sm;
}

void sm_destroy(struct sm *sm)
{
	node_timer_stop(sm->port->node, &sm->wake);
	node_timer_stop(sm->port->node, &sm->sweep_again);
	adapter_unwatch(sm->port, &sm->watcher);
	mad_client_close(&sm->client);
	sm_route_disown(sm);
	sm_window_cancel(sm);
	sm_election_clear(sm);
	sm_forget_subnet(sm);
	sm_groups_clear(&sm->groups);
	sm_reductions_clear(sm);
	sm_subnet_free(sm->found);
	g_array_unref(sm->services);
	g_array_unref(sm->subscriptions);
	g_array_unref(sm->notices);
	g_hash_table_unref(sm->suspect_lids);
	g_ptr_array_unref(sm->policy.partitions);
	g_hash_table_unref(sm->lid_owners);
	g_free(sm->failure);
	g_free(sm->notice);
	g_free(sm);
}

struct sm_status sm_status(const struct sm *sm)
{
	const struct sm_subnet *subnet = sm->subnet;
	const struct ib_sm_info own = sm_own_info(sm);
	const struct ib_sm_info *master =
		sm->election.state == SM_STANDBY ? &sm->election.watched.info : NULL;

	return (struct sm_status){
		.state = sm->election.state,
		.priority = sm->options.priority,
		.master_guid = master ? be64toh(master->guid) : 0,
		.awaits_handover = master && sm_outranks(&own, master),
		.is_up = sm->is_up,
		.is_sweeping = sm->is_sweeping || sm->sweep_is_wanted ||
			       g_hash_table_size(sm->suspect_lids) ||
			       timer_is_running(&sm->sweep_again),
		.sweeps = sm->sweeps,
		.engine = subnet ? subnet->plan->engine : sm->options.engine,
		.notice = sm->notice,
		.switches = subnet ? subnet->switch_count : 0,
		.end_ports = subnet ? sm_adapter_port_count(subnet) : 0,
		.silent_ports = subnet ? subnet->silent_ports : 0,
		.groups = g_hash_table_size(sm->groups.by_mgid),
		.gets = sm->window.gets,
		.sets = sm->window.sets,
	};
}
