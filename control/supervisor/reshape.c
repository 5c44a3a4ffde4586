#include "control/supervisor/reshape.h"

#include "control/supervisor/cabling.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/capture.h"
#include "control/supervisor/census.h"
#include "control/supervisor/faults.h"
#include "control/supervisor/gateways.h"
#include "control/supervisor/guest.h"
#include "control/supervisor/links.h"
#include "control/supervisor/managers.h"
#include "control/supervisor/opensms.h"
#include "control/supervisor/power.h"
#include "control/supervisor/process.h"
#include "control/supervisor/reshape_plan.h"
#include "control/supervisor/settling.h"
#include "control/supervisor/stock.h"

static void remove_cables(struct fabric *fabric, const struct topo_match *change)
{
	struct wire **kept = g_new0(struct wire *, change->b->cable_count);

	for (uint32_t cable = 0; cable < change->a->cable_count; cable++)
		fabric->wires[cable]->is_pulled |= topo_cable_in_b(change, cable) == TOPO_NONE;
	cabling_cut_off(fabric);
	for (uint32_t cable = 0; cable < change->a->cable_count; cable++) {
		uint32_t heir = topo_cable_in_b(change, cable);

		if (heir != TOPO_NONE) {
			kept[heir] = fabric->wires[cable];
			continue;
		}
		links_stop_flapping(fabric->wires[cable]);
		stock_return_wire(fabric->wires[cable]);
	}
	g_free(fabric->wires);
	fabric->wires = kept;
}

static void renumber_nodes(struct process *process, const struct topo_match *change)
{
	for (unsigned i = process->nodes->len; i--;) {
		uint32_t *node = &g_array_index(process->nodes, uint32_t, i);

		*node = change->in_b[*node];
		if (*node == TOPO_NONE)
			g_array_remove_index(process->nodes, i);
	}
}

static void retire_idle_processes(struct fabric *fabric, const struct topo_match *change)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < fabric->process_count; i++) {
		struct process *process = fabric->processes[i];

		renumber_nodes(process, change);
		if (process->nodes->len) {
			fabric->processes[kept++] = process;
			continue;
		}
		process_end(process);
		captures_forget(process);
		g_ptr_array_add(fabric->retired, process);
	}
	fabric->process_count = kept;
}

static void remove_nodes(struct fabric *fabric, const struct topo_match *change)
{
	retire_idle_processes(fabric, change);
	for (uint32_t host = 0; host < change->a->host_count; host++)
		if (topo_host_in_b(change, host) == TOPO_NONE)
			hosts_remove(fabric, host);
	for (uint32_t node = 0; node < change->a->node_count; node++) {
		if (change->in_b[node] != TOPO_NONE)
			continue;
		stock_return_pool(fabric, node);
		g_free(fabric->placements[node].ports);
	}
}

/* One that has stopped answering since the check still follows, when it goes on. */
static void adopt_topology(struct fabric *fabric, const struct topo_match *change, const char *text)
{
	g_autoptr(json_t) request = json_pack("{ss ss}", "call", "follow", "topology", text);

	for (unsigned i = 0; i < fabric->process_count; i++)
		if (fabric->processes[i]->channel)
			process_tell(fabric->processes[i], request);
	processes_await(fabric, NULL);
	opensms_follow(fabric, change);
	fabric->placements =
		topo_carry_by_node(change, fabric->placements, sizeof(struct placement));
	fabric->guests = topo_carry_by_host(change, fabric->guests, sizeof(void *));
	if (fabric->is_awake)
		fabric->is_awake = topo_carry_by_host(change, fabric->is_awake, sizeof(bool));
	for (uint32_t host = 0; host < change->b->host_count; host++)
		if (fabric->guests[host])
			fabric->guests[host]->host = host;
	topo_free(fabric->topo);
	fabric->topo = topo_ref(change->b);
}

static bool add_nodes(struct fabric *fabric, const struct topo_match *change, GError **error)
{
	g_autofree bool *are_new = g_new(bool, change->b->node_count);

	for (uint32_t node = 0; node < change->b->node_count; node++)
		are_new[node] = change->in_a[node] == TOPO_NONE;
	layout_place_nodes(fabric);
	stock_supply(fabric);
	census_recover(fabric);
	captures_follow_monitors(fabric);
	return hosts_publish_names(fabric, error) && power_on(fabric, are_new, error) &&
	       managers_replace_removed(fabric, change, error) &&
	       (!(change->a->networks->len + change->b->networks->len) ||
		gateways_route_all(fabric, error));
}

json_t *reshape_to(struct api_call *call, const char *text, GError **error)
{
	struct fabric *fabric = call->fabric;
	g_autoptr(topo_succession) change = topo_successor(fabric->topo, text, error);

	if (!change || !power_check_steady(fabric, error) || !reshape_check(fabric, change, error))
		return NULL;

	g_autoptr(json_t) plan = reshape_describe(change);

	json_object_set_new(plan, "dry_run", json_boolean(api_flag(call, "dry_run")));
	if (api_flag(call, "dry_run"))
		return g_steal_pointer(&plan);
	reshape_log(fabric, plan);
	remove_cables(fabric, change);
	faults_follow(fabric, change);
	remove_nodes(fabric, change);
	adopt_topology(fabric, change, text);
	if (add_nodes(fabric, change, error))
		return settling_answer(call, g_steal_pointer(&plan));
	g_prefix_error(error, "the fabric has its new shape, but not all of it has started: ");
	return NULL;
}

/* "source" is the topology as the user named it. */
json_t *api_apply(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	const char *text = api_text(call, "topology", error);
	const char *source = api_optional_text(call, "source");
	g_autoptr(topo_t) before = topo_ref(fabric->topo);
	json_t *result = text ? reshape_to(call, text, error) : NULL;

	if (fabric->topo != before)
		fabric->options.source = g_intern_string(source ? source : "(sent to apply)");
	return result;
}
