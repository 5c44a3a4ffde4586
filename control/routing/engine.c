#include "control/routing/engine.h"

#include <assert.h>
#include <string.h>

#include "control/routing/balance.h"
#include "control/routing/groups.h"
#include "control/routing/rank.h"
#include "control/routing/shape.h"
#include "control/routing/tiers.h"
#include "control/routing/trees.h"
#include "dataplane/base/error.h"
#include "topo/names.h"
#include "topo/routes.h"

static_assert(TOPO_NO_ROUTE == ROUTE_NO_PORT, "a file's tables are copied as they are");

static const char *const engine_names[] = {
	[ROUTE_FTREE] = "ftree",
	[ROUTE_UPDN] = "updn",
	[ROUTE_MINHOP] = "minhop",
	NULL,
};

const char *route_engine_name(enum route_engine engine)
{
	return engine == ROUTE_FILE ? "file" : engine_names[engine];
}

bool route_engine_parse(const char *name, enum route_engine *engine, GError **error)
{
	for (unsigned i = 0; engine_names[i]; i++) {
		if (strcmp(name, engine_names[i]) == 0) {
			*engine = i;
			return true;
		}
	}
	const char *nearest = topo_nearest_name(name, engine_names);
	if (nearest)
		return error_input(error, "there is no routing engine '%s'; did you mean %s?", name,
				   nearest);
	return error_input(error, "there is no routing engine '%s'; choose ftree, updn or minhop",
			   name);
}

/* Routes a LID that is on `port` of the target, as the destination with this number. */
static void route_lid(const struct route_choices *choices, struct route_tables *tables,
		      uint16_t lid, uint8_t port, uint32_t number)
{
	route_table(tables, choices->order[0])[lid] = port;
	for (uint32_t i = 1; i < choices->count; i++) {
		uint32_t sw = choices->order[i];
		unsigned choice =
			number / choices->net->nodes[sw].stride % choices->port_counts[sw];

		route_table(tables, sw)[lid] = route_choices_at(choices, sw)[choice];
	}
}

static void route_target(const struct route_choices *choices, struct route_tables *tables)
{
	const struct route_graph *graph = choices->net->graph;
	uint32_t target = choices->order[0];
	uint32_t number = choices->net->nodes[target].number;

	if (graph->switches[target].lid)
		route_lid(choices, tables, graph->switches[target].lid, 0, target);
	for (unsigned port = 1; port <= graph->switches[target].port_count; port++) {
		struct route_place peer = route_peer(graph, target, port);

		if (peer.kind != ROUTE_END_PORT)
			continue;
		/* A port's further LIDs take the paths of the ports after it, which differ. */
		const struct route_end_port *end_port = &graph->end_ports[peer.index];
		for (unsigned i = 0; end_port->lid && i < 1u << end_port->lmc; i++)
			route_lid(choices, tables, end_port->lid + i, port, number + i);
		number++;
	}
}

static struct route_tables *fill_tables(struct route_choices *choices, bool is_adaptive)
{
	struct route_tables *tables = route_tables_new(choices->net->graph);
	g_autoptr(route_balance) balance = route_balance_new(choices, tables);

	if (is_adaptive)
		tables->groups = route_groups_new(choices->net->count, tables->size);
	for (uint32_t target = 0; target < choices->net->count; target++) {
		route_choices_find(choices, target);
		route_target(choices, tables);
		route_balance_count(balance);
		if (is_adaptive)
			route_groups_add_target(tables->groups, choices);
	}
	route_balance_improve(balance);
	return tables;
}

/* The engines differ only in which links and turns they allow. */
static struct route_plan *compute(const struct route_graph *graph, enum route_engine engine,
				  bool is_adaptive)
{
	struct route_plan *plan = g_new0(struct route_plan, 1);
	g_autoptr(route_net) net = route_net_new(graph);
	g_autoptr(route_choices) choices = route_choices_new(net);

	route_tiers_assign(net);
	if (engine == ROUTE_FTREE)
		plan->fallback_reason = route_tiers_misfit(net);
	plan->engine = plan->fallback_reason ? ROUTE_UPDN : engine;
	if (plan->engine == ROUTE_FTREE) {
		route_tiers_drop_side_links(net);
		route_rank_by_tier(net);
	} else {
		route_rank_by_distance(net);
	}
	route_shape_assign(net);
	plan->trees = route_trees_new(choices);
	if (plan->engine == ROUTE_MINHOP)
		route_rank_all_equal(net);
	plan->tables = fill_tables(choices, is_adaptive);
	return plan;
}

struct route_plan *route_compute(const struct route_graph *graph, enum route_engine engine)
{
	return compute(graph, engine, false);
}

struct route_plan *route_compute_adaptive(const struct route_graph *graph, enum route_engine engine)
{
	return compute(graph, engine, engine != ROUTE_MINHOP);
}

void route_plan_impose(struct route_plan *plan, const struct route_graph *graph, GHashTable *routes)
{
	for (uint32_t sw = 0; sw < graph->switch_count; sw++) {
		const GByteArray *given = g_hash_table_lookup(routes, &graph->switches[sw].guid);
		uint8_t *table = route_table(plan->tables, sw);

		if (!given)
			continue;
		memset(table, ROUTE_NO_PORT, plan->tables->size);
		memcpy(table, given->data, MIN(given->len, plan->tables->size));
	}
	plan->engine = ROUTE_FILE;
	g_clear_pointer(&plan->tables->groups, route_groups_free);
	g_clear_pointer(&plan->fallback_reason, g_free);
}

void route_plan_free(struct route_plan *plan)
{
	if (!plan)
		return;
	g_free(plan->fallback_reason);
	route_tables_free(plan->tables);
	route_trees_free(plan->trees);
	g_free(plan);
}
