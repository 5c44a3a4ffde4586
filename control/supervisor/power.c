#include "control/supervisor/power.h"

#include "control/supervisor/cabling.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/capture.h"
#include "control/supervisor/census.h"
#include "control/supervisor/debugger.h"
#include "control/supervisor/faults.h"
#include "control/supervisor/guest.h"
#include "control/supervisor/managers.h"
#include "control/supervisor/process.h"
#include "control/supervisor/settling.h"
#include "control/supervisor/waking.h"
#include "topo/lookup.h"

void power_notice_deaths(struct fabric *fabric)
{
	for (unsigned i = 0; i < fabric->process_count; i++)
		if (process_has_died(fabric->processes[i]))
			process_end(fabric->processes[i]);
	cabling_cut_off(fabric);
	census_recover(fabric);
}

bool power_check_steady(struct fabric *fabric, GError **error)
{
	power_notice_deaths(fabric);
	return processes_ping(fabric, error);
}

/* A lazy fabric makes them on first use. */
static bool make_hosts(const struct process *process, GError **error)
{
	struct fabric *fabric = process->fabric;

	for (unsigned i = 0;
	     !fabric->options.lazy && !fabric->options.no_netns && i < process->nodes->len; i++) {
		uint32_t host =
			fabric->topo->nodes[g_array_index(process->nodes, uint32_t, i)].host;

		if (host != TOPO_NONE && !hosts_make(fabric, host, error))
			return false;
	}
	return true;
}

static bool start_process(struct process *process, GError **error)
{
	if (!make_hosts(process, error) || !process_start(process, error))
		return false;

	g_autoptr(json_t) ready = process_answer(process, error);
	g_autoptr(json_t) started =
		ready ? process_call(process, json_pack("{ss}", "call", "start"), error) : NULL;

	if (!started || !waking_restore(process, error)) {
		process_end(process);
		return false;
	}
	captures_resume(process);
	debugger_restore(process);
	return true;
}

bool power_on(struct fabric *fabric, const bool *nodes, GError **error)
{
	for (uint32_t node = 0; node < fabric->topo->node_count; node++) {
		struct process *process = fabric_process(fabric, node);

		if (!nodes[node])
			continue;
		fabric->placements[node].is_off = false;
		if (!process->channel && !start_process(process, error))
			return false;
	}
	faults_restore(fabric, nodes);
	return cabling_update(fabric, error) && managers_start_on(fabric, nodes, error);
}

/* A host's adapters, or a switch with its aggregation nodes, are switched together. */
static bool share_power(const struct topo *topo, uint32_t node, uint32_t other)
{
	if (topo->nodes[node].host != TOPO_NONE)
		return topo->nodes[other].host == topo->nodes[node].host;
	return other == node || (topo_is_aggregation_node(&topo->nodes[other]) &&
				 topo_peer(topo, (struct topo_end){ other, 1 }).node == node);
}

static bool has_process_to_itself(const struct fabric *fabric, uint32_t node)
{
	const GArray *nodes = fabric_process(fabric, node)->nodes;

	for (unsigned i = 0; i < nodes->len; i++)
		if (!share_power(fabric->topo, node, g_array_index(nodes, uint32_t, i)))
			return false;
	return true;
}

static void tell(struct fabric *fabric, const char *call, struct topo_end end)
{
	json_decref(process_call_port(fabric, end, call, NULL, NULL));
}

/* In a process that others need, a switch is made anew, and an adapter loses its managers. */
static void switch_off_in_place(struct fabric *fabric, uint32_t node)
{
	const struct topo *topo = fabric->topo;

	for (uint32_t other = 0; other < topo->node_count; other++)
		fabric->placements[other].is_off |= share_power(topo, node, other);
	cabling_cut_off(fabric);
	if (topo->nodes[node].type == TOPO_SWITCH)
		tell(fabric, "reset", (struct topo_end){ node, 0 });

	uint32_t host = topo->nodes[node].host;

	for (unsigned rail = 0; host != TOPO_NONE && rail < topo->hosts[host].interface_count;
	     rail++)
		tell(fabric, "sm-stop", topo->hosts[host].interfaces[rail].end);
}

static uint32_t find_node(const struct api_call *call, GError **error)
{
	g_autofree char *name = api_node_name(call, "node", error);

	return name ? topo_find_node(call->fabric->topo, name, error) : TOPO_NONE;
}

static json_t *answer(struct api_call *call, uint32_t node)
{
	const struct fabric *fabric = call->fabric;

	return settling_answer(call, json_pack("{ss ss si}", "node",
					       topo_owner_name(fabric->topo, node), "state",
					       fabric_node_is_on(fabric, node) ? "running" : "dead",
					       "pid", fabric_process(fabric, node)->pid));
}

json_t *api_node_kill(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	uint32_t node = find_node(call, error);

	if (node == TOPO_NONE)
		return NULL;
	fabric_log(fabric, "asked to kill %s", topo_owner_name(fabric->topo, node));
	if (has_process_to_itself(fabric, node))
		process_end(fabric_process(fabric, node));
	else if (!power_check_steady(fabric, error))
		return NULL;
	else if (fabric_node_is_on(fabric, node))
		switch_off_in_place(fabric, node);
	power_notice_deaths(fabric);
	return answer(call, node);
}

/* The nodes that come on with `node`. A guest's cables were in the process that died. */
static bool *prepare_start(struct fabric *fabric, uint32_t node)
{
	const struct topo *topo = fabric->topo;
	const struct process *process = fabric_process(fabric, node);
	bool *nodes = g_new(bool, topo->node_count);

	for (uint32_t other = 0; other < topo->node_count; other++) {
		uint32_t host = topo->nodes[other].host;

		nodes[other] = process->channel ? share_power(topo, node, other)
						: fabric_process(fabric, other) == process;
		if (nodes[other] && !process->channel && host != TOPO_NONE && fabric->guests[host])
			guest_destroy(fabric->guests[host]);
	}
	return nodes;
}

json_t *api_node_start(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	uint32_t node = find_node(call, error);

	if (node == TOPO_NONE || !power_check_steady(fabric, error))
		return NULL;
	if (!fabric_node_is_on(fabric, node)) {
		g_autofree bool *nodes = prepare_start(fabric, node);

		fabric_log(fabric, "%s starts", topo_owner_name(fabric->topo, node));
		if (!power_on(fabric, nodes, error))
			return NULL;
	}
	return answer(call, node);
}
