/* The call "why": takes two snapshots, a while apart, and has them diagnosed. */
#include "control/debug/why.h"

#include "control/api/member.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/debugger.h"
#include "control/supervisor/load.h"
#include "control/supervisor/power.h"
#include "control/supervisor/process.h"
#include "control/supervisor/tables.h"

#define DEFAULT_DURATION_PS (500 * PS_PER_MS)
#define DEFAULT_MEMORY_PS (30 * PS_PER_S)

struct watch_period {
	struct fabric *fabric;
	struct snapshot *before;
	ps_t memory_ps;
};

static bool is_sweeping(struct fabric *fabric)
{
	g_autoptr(json_t) replies = processes_call(fabric, json_pack("{ss}", "call", "managers"));
	json_t *managers, *manager;
	size_t process, i;

	json_array_foreach(replies, process, managers)
		json_array_foreach(managers, i, manager)
			if (member_is_true(manager, "sweeping"))
				return true;
	return false;
}

static GBytes *fetch_table(const struct fabric *fabric, uint32_t node)
{
	g_autoptr(switch_tables) tables = tables_fetch(fabric, node, NULL);

	return tables ? g_bytes_new(tables->ports, tables->size) : NULL;
}

static enum node_health health_of(const struct fabric *fabric, uint32_t node)
{
	if (!fabric_node_is_on(fabric, node))
		return NODE_DEAD;
	return fabric_process(fabric, node)->is_late ? NODE_UNRESPONSIVE : NODE_RUNNING;
}

static struct snapshot *take_snapshot(struct fabric *fabric, bool with_tables)
{
	struct snapshot *snapshot = snapshot_new(fabric->topo);

	power_notice_deaths(fabric);
	snapshot->is_paced = fabric->options.slowdown > 0;
	snapshot->is_paused = fabric_is_paused(fabric);
	snapshot->is_sweeping = is_sweeping(fabric);
	load_fetch_vitals(fabric, &snapshot->vitals);
	for (uint32_t node = 0; node < fabric->topo->node_count; node++) {
		snapshot->health[node] = health_of(fabric, node);
		if (with_tables && snapshot->health[node] == NODE_RUNNING &&
		    fabric->topo->nodes[node].type == TOPO_SWITCH)
			snapshot->tables[node] = fetch_table(fabric, node);
	}
	snapshot_finish(snapshot);
	return snapshot;
}

static void period_free(void *data)
{
	g_autofree struct watch_period *period = data;

	snapshot_free(period->before);
}

static json_t *conclude(void *data, GError **error)
{
	struct watch_period *period = data;

	/* Snapshots of different cablings cannot be compared, so it starts again. */
	if (period->before->topo != period->fabric->topo) {
		snapshot_free(period->before);
		period->before = take_snapshot(period->fabric, false);
		return NULL;
	}

	struct snapshot *after = take_snapshot(period->fabric, true);
	json_t *diagnosis = why_diagnose(period->before, after, period->memory_ps);

	snapshot_free(after);
	return diagnosis;
}

json_t *api_why(struct api_call *call, GError **error)
{
	ps_t duration_ps = DEFAULT_DURATION_PS, memory_ps = DEFAULT_MEMORY_PS;

	if (!api_seconds(call, "duration_s", &duration_ps, error) ||
	    !api_seconds(call, "since_s", &memory_ps, error))
		return NULL;

	struct watch_period *period = g_new(struct watch_period, 1);

	*period = (struct watch_period){ call->fabric, take_snapshot(call->fabric, false),
					 memory_ps };
	client_poll(call->client, (unsigned)(duration_ps / PS_PER_MS), conclude, period,
		    period_free);
	return NULL;
}
