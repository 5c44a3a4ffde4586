#include "control/sim/fabric.h"

#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "topo/networks.h"

/* Many times what a manager needs to give up on a subnet. */
#define BRING_UP_LIMIT_PS (60 * PS_PER_S)
/* Long enough for a standby to greet its master, whose answer is a sweep. */
#define SETTLE_PS PS_PER_MS
/* From the change of an Ethernet link until every switch has its new routes. */
#define CONVERGENCE_PS PS_PER_MS

enum {
	STEPS_PER_PULSE = 8192
};

static void add_event(struct sim_fabric *fabric, uint32_t node, const char *text)
{
	const struct sim_event event = { sim_fabric_now(fabric), node, g_strdup(text) };

	g_array_append_val(fabric->events, event);
}

static void clear_event(void *event)
{
	g_free(((struct sim_event *)event)->text);
}

static GArray *events_new(void)
{
	GArray *events = g_array_new(false, false, sizeof(struct sim_event));

	g_array_set_clear_func(events, clear_event);
	return events;
}

GArray *sim_fabric_copy_events(const struct sim_fabric *fabric, unsigned first, ps_t origin_ps)
{
	GArray *copy = events_new();

	for (unsigned i = first; i < fabric->events->len; i++) {
		struct sim_event event = g_array_index(fabric->events, struct sim_event, i);

		event.time_ps -= origin_ps;
		event.text = g_strdup(event.text);
		g_array_append_val(copy, event);
	}
	return copy;
}

void sim_fabric_note(struct sim_fabric *fabric, const char *text)
{
	add_event(fabric, TOPO_NONE, text);
}

static void record_log(void *context, const struct node *node, const char *text)
{
	struct sim_fabric *fabric = owner_of(world_of(node), struct sim_fabric, virtual.world);

	add_event(fabric, virtual_fabric_end(&fabric->virtual, &node->ports[0]).node, text);
}

static void converge(struct timer *timer)
{
	struct sim_fabric *fabric = owner_of(timer, struct sim_fabric, convergence);

	virtual_fabric_reroute(&fabric->virtual);
	sim_fabric_note(fabric, "Ethernet's routes have converged");
}

struct sim_fabric *sim_fabric_create(const struct topo *topo, const struct sim_settings *settings)
{
	struct sim_fabric *fabric = g_new(struct sim_fabric, 1);

	*fabric = (struct sim_fabric){
		.topo = topo,
		.settings = *settings,
		.managers = g_array_new(false, false, sizeof(struct sim_manager)),
		.events = events_new(),
		.is_dead = g_new0(bool, topo->node_count),
		.is_pulled = g_new0(bool, topo->cable_count),
		.cables = g_memdup2(topo->cables, topo->cable_count * sizeof(*topo->cables)),
		.convergence.fire = converge,
	};
	virtual_fabric_init(&fabric->virtual, topo);
	world_set_switch_latency(&fabric->virtual.world, settings->switch_latency_ps);
	fabric->virtual.world.hooks.log = record_log;
	return fabric;
}

static struct sim_manager *manager_at(const struct sim_fabric *fabric, unsigned index)
{
	return &g_array_index(fabric->managers, struct sim_manager, index);
}

void sim_fabric_destroy(struct sim_fabric *fabric)
{
	for (unsigned i = 0; i < fabric->managers->len; i++)
		g_clear_pointer(&manager_at(fabric, i)->sm, sm_destroy);
	timer_stop(sim_fabric_timers(fabric), &fabric->convergence);
	world_finish_jobs(&fabric->virtual.world);
	virtual_fabric_clear(&fabric->virtual);
	g_array_unref(fabric->managers);
	g_array_unref(fabric->events);
	g_free(fabric->is_dead);
	g_free(fabric->is_pulled);
	g_free(fabric->cables);
	g_free(fabric);
}

static void pulse(struct sim_fabric *fabric)
{
	const struct sim_observer *observer = &fabric->settings.observer;

	fabric->progress.elapsed_ps = sim_fabric_now(fabric) - fabric->phase_start_ps;
	if (observer->pulse && !observer->pulse(observer->context, &fabric->progress))
		fabric->is_interrupted = true;
}

void sim_fabric_begin(struct sim_fabric *fabric, const char *phase)
{
	fabric->progress = (struct sim_progress){ .phase = phase, .share = -1 };
	fabric->phase_start_ps = sim_fabric_now(fabric);
	pulse(fabric);
}

bool sim_fabric_step(struct sim_fabric *fabric, ps_t limit_ps)
{
	if (++fabric->steps % STEPS_PER_PULSE == 0)
		pulse(fabric);
	return !fabric->is_interrupted && world_step(&fabric->virtual.world, limit_ps);
}

bool sim_fabric_may_go_on(const struct sim_fabric *fabric, GError **error)
{
	return !fabric->is_interrupted || error_failed(error, "interrupted");
}

static struct sm *create_manager(struct sim_fabric *fabric, struct manager_place place)
{
	struct sm_options options = fabric->settings.manager;

	options.priority = place.priority;
	options.policy = topo_policy_at(fabric->topo, place.end);
	options.engine = assembly_engine(fabric->topo, place.end, options.engine);
	return sm_create(sim_fabric_port(fabric, place.end), &options);
}

static bool start_manager(struct sim_fabric *fabric, struct manager_place place, GError **error)
{
	const struct sim_manager manager = { place, create_manager(fabric, place) };

	if (!manager.sm)
		return error_input(error, "%s is given two subnet managers; choose another host",
				   topo_owner_name(fabric->topo, place.end.node));
	g_array_append_val(fabric->managers, manager);
	return true;
}

static bool is_busy(const struct sm_status *status)
{
	return status->is_sweeping || status->awaits_handover;
}

static bool is_in_order(const struct sm_status *status)
{
	return !is_busy(status) && (status->is_up || status->state == SM_STANDBY);
}

static bool is_at_rest(const struct sm_status *status)
{
	return !is_busy(status);
}

/* NULL if every living manager passes the test. */
static const struct sim_manager *first_that_fails(const struct sim_fabric *fabric,
						  bool (*test)(const struct sm_status *status))
{
	for (unsigned i = 0; i < fabric->managers->len; i++) {
		const struct sim_manager *manager = manager_at(fabric, i);

		if (!manager->sm)
			continue;

		const struct sm_status status = sm_status(manager->sm);

		if (!test(&status))
			return manager;
	}
	return NULL;
}

bool sim_fabric_is_managed(const struct sim_fabric *fabric)
{
	return !first_that_fails(fabric, is_in_order);
}

static bool is_no_master(const struct sm_status *status)
{
	return status->state != SM_MASTER;
}

struct sm_status sim_fabric_master(const struct sim_fabric *fabric)
{
	const struct sim_manager *master = first_that_fails(fabric, is_no_master);

	return master ? sm_status(master->sm) : (struct sm_status){ 0 };
}

static bool await_managers(struct sim_fabric *fabric, GError **error)
{
	while (first_that_fails(fabric, is_at_rest) && sim_fabric_step(fabric, BRING_UP_LIMIT_PS))
		continue;
	if (!sim_fabric_may_go_on(fabric, error))
		return false;

	const struct sim_manager *failed = first_that_fails(fabric, is_in_order);
	const char *notice = failed ? sm_status(failed->sm).notice : NULL;

	return !failed ||
	       error_failed(error, "the subnet manager on %s did not bring its subnet up: %s",
			    topo_owner_name(fabric->topo, failed->place.end.node),
			    notice ? notice : "its sweeps do not end");
}

static bool start_managers(struct sim_fabric *fabric, bool standbys, GError **error)
{
	g_autoptr(GArray) places = assembly_managers(fabric->topo);

	for (unsigned i = 0; i < places->len; i++) {
		struct manager_place place = g_array_index(places, struct manager_place, i);

		if (place.is_standby == standbys && !start_manager(fabric, place, error))
			return false;
	}
	return await_managers(fabric, error);
}

bool sim_fabric_bring_up(struct sim_fabric *fabric, GError **error)
{
	sim_fabric_begin(fabric, "bring-up");
	if (!start_managers(fabric, false, error))
		return false;
	fabric->bring_up_ps = sim_fabric_now(fabric);
	if (!start_managers(fabric, true, error))
		return false;

	ps_t settled_ps = sim_fabric_now(fabric) + SETTLE_PS;

	while (sim_fabric_step(fabric, settled_ps))
		continue;
	return await_managers(fabric, error);
}

static void update_link(struct sim_fabric *fabric, uint32_t cable)
{
	const struct topo_end *ends = fabric->topo->cables[cable].ends;
	struct port *port = sim_fabric_port(fabric, ends[0]);
	bool is_lit = !fabric->is_pulled[cable] && !fabric->is_dead[ends[0].node] &&
		      !fabric->is_dead[ends[1].node];

	if (is_lit && !world_is_connected(port))
		virtual_fabric_lay(&fabric->virtual, &fabric->cables[cable]);
	else if (!is_lit && world_is_connected(port))
		world_disconnect(port);
	if (topo_cable_is_ethernet(fabric->topo, cable) && !timer_is_running(&fabric->convergence))
		timer_start(sim_fabric_timers(fabric), &fabric->convergence,
			    sim_fabric_now(fabric) + CONVERGENCE_PS);
}

void sim_fabric_set_link(struct sim_fabric *fabric, uint32_t cable, bool is_up)
{
	fabric->is_pulled[cable] = !is_up;
	update_link(fabric, cable);
}

/* A link changes its rate only by training again. */
void sim_fabric_set_rate(struct sim_fabric *fabric, uint32_t cable, const struct topo_link *link)
{
	struct topo_cable *laid = &fabric->cables[cable];
	struct port *port = sim_fabric_port(fabric, laid->ends[0]);

	if (world_is_connected(port) &&
	    (link->speed != laid->link.speed || link->width != laid->link.width))
		world_disconnect(port);
	laid->link = *link;
	update_link(fabric, cable);
}

static void set_dead(struct sim_fabric *fabric, uint32_t node, bool is_dead)
{
	const struct topo_node *plan = &fabric->topo->nodes[node];

	fabric->is_dead[node] = is_dead;
	for (unsigned port = 1; port <= plan->port_count; port++)
		if (plan->ports[port].cable != TOPO_NONE)
			update_link(fabric, plan->ports[port].cable);
}

void sim_fabric_kill(struct sim_fabric *fabric, uint32_t node)
{
	for (unsigned i = 0; i < fabric->managers->len; i++)
		if (manager_at(fabric, i)->place.end.node == node)
			g_clear_pointer(&manager_at(fabric, i)->sm, sm_destroy);
	set_dead(fabric, node, true);
}

void sim_fabric_start(struct sim_fabric *fabric, uint32_t node)
{
	if (fabric->topo->nodes[node].type == TOPO_SWITCH)
		virtual_fabric_renew(&fabric->virtual, node);
	set_dead(fabric, node, false);
	for (unsigned i = 0; i < fabric->managers->len; i++)
		if (manager_at(fabric, i)->place.end.node == node)
			manager_at(fabric, i)->sm =
				create_manager(fabric, manager_at(fabric, i)->place);
}

bool sim_fabric_resolve(void *context, const char *name, GArray *lids, GError **error)
{
	const struct sim_fabric *fabric = context;
	g_autoptr(GArray) ends = topo_find_ports(fabric->topo, name, error);

	for (unsigned i = 0; ends && i < ends->len; i++) {
		const struct port *port =
			sim_fabric_port(fabric, g_array_index(ends, struct topo_end, i));
		const struct topo_interface *interface =
			topo_interface_at(fabric->topo, g_array_index(ends, struct topo_end, i));
		bool is_switch = port->node->type == NODE_SWITCH;
		const struct port_settings *settings =
			&(is_switch ? port->node->ports : port)->settings;

		if (interface && interface->station) {
			g_array_append_val(lids, interface->ipv4);
			continue;
		}
		for (unsigned low = 0; low < 1u << settings->lmc; low++)
			g_array_append_vals(lids, &(uint32_t){ settings->lid + low }, 1);
		if (is_switch)
			break;
	}
	return ends != NULL;
}
