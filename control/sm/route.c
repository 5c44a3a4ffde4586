/* Routing, as a job off the packet loop. With its routes, the subnet just found enters service. */
#include "control/routing/builder.h"
#include "control/sm/internal.h"

struct sm_routing {
	struct job job;
	struct sm *sm; /* NULL once disowned */
	enum route_engine engine;
	bool is_adaptive;
	GHashTable *given; /* the policy's routes */
	struct route_builder *builder;
	struct route_graph *graph;
	struct route_plan *plan;
	GError *error;
};

static uint64_t cable_guid(const struct sm_port *port)
{
	return port->node->is_switch ? port->node->guid : port->guid;
}

static uint8_t cable_port(const struct sm_port *port)
{
	return port->node->is_switch ? port->number : ROUTE_AT_END_PORT;
}

static void add_cable(struct route_builder *builder, const struct sm_port *port)
{
	if (port->peer)
		route_builder_add_cable(builder, cable_guid(port), cable_port(port),
					cable_guid(port->peer), cable_port(port->peer));
}

static void add_end_port(struct route_builder *builder, const struct sm_port *port)
{
	const struct sm_node *node = port->node;

	if (!node->is_switch) {
		route_builder_add_end_port(builder, port->guid, port->lid, port->lmc);
		add_cable(builder, port);
		return;
	}
	route_builder_add_switch(builder, node->guid, port->lid, node->port_count);
	for (unsigned number = 1; number <= node->port_count; number++)
		add_cable(builder, &node->ports[number]);
}

static void work(struct job *job)
{
	struct sm_routing *routing = owner_of(job, struct sm_routing, job);

	routing->graph = route_builder_finish(routing->builder, &routing->error);
	if (routing->graph)
		routing->plan = routing->is_adaptive
					? route_compute_adaptive(routing->graph, routing->engine)
					: route_compute(routing->graph, routing->engine);
	if (routing->plan && routing->given)
		route_plan_impose(routing->plan, routing->graph, routing->given);
}

/* A switch holds what it was sent, unless that went astray, or it was reset or had another manager.
 */
static bool inherit_tables(struct sm_node *node, const struct sm_subnet *before)
{
	struct sm_node *old = before ? sm_find_node(before, node->guid) : NULL;
	const struct ib_port_info *info = &node->ports[0].info;

	if (!old || !old->is_switch || old->has_failed || before->is_in_doubt ||
	    old->port_count != node->port_count || be16toh(info->sm_lid) != before->own_port->lid ||
	    be16toh(info->lid) != old->ports[0].lid ||
	    node->info.linear_fdb_top != old->info.linear_fdb_top)
		return false;
	g_byte_array_unref(node->lft);
	g_ptr_array_unref(node->mft);
	g_byte_array_unref(node->group_numbers);
	g_array_unref(node->groups);
	node->lft = g_byte_array_ref(old->lft);
	node->mft = g_ptr_array_ref(old->mft);
	node->group_numbers = g_byte_array_ref(old->group_numbers);
	node->groups = g_array_ref(old->groups);
	return true;
}

static void enter_service(struct sm *sm, struct route_graph *graph, struct route_plan *plan)
{
	struct sm_subnet *subnet = g_steal_pointer(&sm->found);
	struct sm_subnet *before = sm->subnet;
	bool has_same_trees = before && !before->plan;

	sm_subnet_adopt_routes(subnet, graph, plan);
	for (uint32_t index = 0; index < subnet->graph->switch_count; index++)
		has_same_trees &= inherit_tables(sm_routed_switch(subnet, index), before);
	sm->subnet = subnet;
	sm_subscriptions_follow(sm, before);
	sm_subnet_free(before);
	sm_groups_follow(&sm->groups, subnet, has_same_trees);
	sm_groups_provide(&sm->groups, subnet, &sm->policy);
}

static void done(struct job *job)
{
	struct sm_routing *routing = owner_of(job, struct sm_routing, job);
	struct sm *sm = routing->sm;

	if (sm && routing->error) {
		sm_fail(sm, "%s", routing->error->message);
		sm_abandon_sweep(sm);
	} else if (sm) {
		enter_service(sm, g_steal_pointer(&routing->graph),
			      g_steal_pointer(&routing->plan));
	}
	g_clear_error(&routing->error);
	g_clear_pointer(&routing->plan, route_plan_free);
	g_clear_pointer(&routing->graph, route_graph_free);
	g_free(routing);
	if (sm) {
		sm->routing = NULL;
		sm_advance(sm);
	}
}

void sm_route(struct sm *sm)
{
	const GPtrArray *ports = sm->found->end_ports;

	if (sm_subnets_are_alike(sm->found, sm->subnet)) {
		enter_service(sm, g_steal_pointer(&sm->subnet->graph),
			      g_steal_pointer(&sm->subnet->plan));
		return;
	}
	sm->routing = g_new(struct sm_routing, 1);
	*sm->routing = (struct sm_routing){
		.job = { work, done },
		.sm = sm,
		.engine = sm->options.engine,
		.is_adaptive = sm->policy.adaptive,
		.given = sm->policy.routes,
		.builder = route_builder_new(),
	};
	for (unsigned i = 0; i < ports->len; i++)
		add_end_port(sm->routing->builder, ports->pdata[i]);
	node_job_start(sm->port->node, &sm->routing->job);
}

void sm_route_disown(struct sm *sm)
{
	if (sm->routing)
		sm->routing->sm = NULL;
}
