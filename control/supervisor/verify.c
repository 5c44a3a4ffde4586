/* The call "verify": judges the tables that the switches really hold. */
#include "control/routing/verify.h"
#include "control/routing/from_topo.h"
#include "control/routing/groups.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/ethernet.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/tables.h"
#include "control/supervisor/trace.h"
#include "topo/lookup.h"

/* The reports of all subnets, together. */
struct verdict {
	uint64_t pairs, unreachable, choices, broken_choices;
	json_t *broken, *choice_examples, *credit_loop, *management_loop;
	uint32_t max_load, min_load;
	unsigned max_hops;
};

static struct route_address address_of(struct topo_end end, void *context)
{
	const struct port_view *view = ports_view(context, end);

	return (struct route_address){ view->lid, view->lmc };
}

static bool link_is_up(struct topo_end end, void *context)
{
	return ports_view(context, end)->state == PORT_ACTIVE;
}

static void read_groups(struct route_tables *tables, const struct route_graph *graph, uint32_t sw,
			const struct switch_tables *held)
{
	uint8_t numbers[ADAPTIVE_GROUP_COUNT] = { 0 };
	const json_t *ports;
	size_t number;

	if (held->groups && !tables->groups)
		tables->groups = route_groups_new(graph->switch_count, tables->size);
	json_array_foreach(held->groups, number, ports) {
		const struct ib_port_mask mask = trace_group_from_json(ports);

		numbers[number] = route_groups_number(tables->groups, sw, &mask);
	}
	for (size_t lid = 0; lid < MIN(held->group_number_count, tables->size); lid++)
		route_group_numbers(tables->groups, sw)[lid] = numbers[held->group_numbers[lid]];
}

/* A switch that has died routes nothing. */
static struct route_tables *read_tables(const struct fabric *fabric,
					const struct route_graph *graph)
{
	struct route_tables *tables = route_tables_new(graph);

	for (uint32_t sw = 0; sw < graph->switch_count; sw++) {
		uint32_t node = topo_node_by_guid(fabric->topo, graph->switches[sw].guid);
		g_autoptr(switch_tables) held = tables_fetch(fabric, node, NULL);

		if (!held)
			continue;
		memcpy(route_table(tables, sw), held->ports, MIN(held->size, tables->size));
		read_groups(tables, graph, sw, held);
	}
	return tables;
}

static json_t *describe_broken(const struct fabric *fabric, const struct route_graph *graph,
			       const struct route_broken_pair *pair)
{
	const struct topo *topo = fabric->topo;
	g_autofree char *source =
		ports_label(fabric, route_place_in_topo(graph, pair->source, topo));
	g_autofree char *destination =
		ports_label(fabric, route_place_in_topo(graph, pair->destination, topo));
	g_autoptr(GString) reason = g_string_new(route_outcome_text(pair->outcome));

	if (!fabric->options.manager)
		g_string_assign(reason,
				"no subnet manager is running; `ibemu sm start HOST` starts one");
	else if (pair->fault.kind == ROUTE_SWITCH)
		g_string_append_printf(
			reason, ", at %s",
			topo->nodes[route_place_in_topo(graph, pair->fault, topo).node].name);
	return json_pack("{ss ss ss}", "src", source, "dst", destination, "reason", reason->str);
}

/* One loop is enough to show, so a later subnet's does not join an earlier one's. */
static void name_loop(json_t *names, const struct topo *topo, const struct route_graph *graph,
		      const GArray *loop)
{
	if (json_array_size(names))
		return;
	for (unsigned i = 0; i < loop->len; i++) {
		struct topo_end end = route_place_in_topo(
			graph, g_array_index(loop, struct route_place, i), topo);

		json_array_append_new(names, json_string(topo_port_name(topo, end).text));
	}
}

static void add_choices(struct verdict *verdict, const struct topo *topo,
			const struct route_graph *graph, const struct route_choice_report *choices)
{
	verdict->choices += choices->count;
	verdict->broken_choices += choices->broken_count;
	if (!choices->broken_count)
		return;

	struct topo_end fault = route_place_in_topo(graph, choices->fault, topo);

	json_array_append_new(verdict->choice_examples,
			      json_pack("{ss si si ss}", "switch", topo->nodes[fault.node].name,
					"port", choices->fault.port, "lid", choices->dlid, "reason",
					route_outcome_text(choices->outcome)));
}

static void add_report(struct verdict *verdict, const struct fabric *fabric,
		       const struct route_graph *graph, const struct route_report *report)
{
	const struct route_reach *reach = &report->end_ports;

	verdict->pairs += reach->pair_count;
	verdict->unreachable += reach->broken_count;
	verdict->max_load = MAX(verdict->max_load, report->max_paths);
	verdict->min_load = MIN(verdict->min_load, report->min_paths);
	verdict->max_hops = MAX(verdict->max_hops, report->longest_path);
	for (unsigned i = 0; i < reach->example_count; i++)
		json_array_append_new(verdict->broken,
				      describe_broken(fabric, graph, &reach->examples[i]));
	add_choices(verdict, fabric->topo, graph, &report->choices);
	name_loop(verdict->credit_loop, fabric->topo, graph, report->credit_loop);
	name_loop(verdict->management_loop, fabric->topo, graph, report->management_loop);
}

static bool is_ethernet(const struct topo *topo, uint32_t subnet)
{
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		if (topo_port_at(topo, topo->cables[cable].ends[0])->subnet == subnet)
			return topo_cable_is_ethernet(topo, cable);
	return false;
}

json_t *api_verify(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	g_autoptr(json_t) broken = json_array();
	g_autoptr(json_t) examples = json_array();
	g_autoptr(json_t) loop = json_array();
	g_autoptr(json_t) management_loop = json_array();
	struct verdict verdict = {
		.broken = broken,
		.choice_examples = examples,
		.credit_loop = loop,
		.management_loop = management_loop,
		.min_load = UINT32_MAX,
	};

	ports_refresh(fabric);
	if (!ethernet_refuse(fabric, "verifying routes", error) ||
	    !processes_check_running(fabric, error))
		return NULL;
	for (uint32_t subnet = 0; subnet < fabric->topo->subnet_count; subnet++) {
		if (is_ethernet(fabric->topo, subnet))
			continue;

		g_autoptr(route_graph) graph = route_graph_from_topo(
			fabric->topo, subnet, address_of, link_is_up, fabric, error);

		if (!graph)
			return NULL;

		g_autoptr(route_tables) tables = read_tables(fabric, graph);
		g_autoptr(route_report) report = route_verify(graph, tables);

		add_report(&verdict, fabric, graph, report);
	}
	return json_pack("{sb sI sI sO sO sO sI sI si sI sI sO}", "ok",
			 !verdict.unreachable && !verdict.broken_choices && !json_array_size(loop),
			 "pairs", verdict.pairs, "unreachable", verdict.unreachable, "broken",
			 broken, "credit_loop", loop, "management_loop", management_loop,
			 "max_link_load", (json_int_t)verdict.max_load, "min_link_load",
			 (json_int_t)MIN(verdict.min_load, verdict.max_load), "max_hops",
			 verdict.max_hops, "choices", verdict.choices, "broken_choices",
			 verdict.broken_choices, "broken_choice_examples", examples);
}
