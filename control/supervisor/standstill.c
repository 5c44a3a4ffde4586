#include "control/supervisor/standstill.h"

#include "control/api/member.h"
#include "control/debug/why.h"
#include "control/supervisor/load.h"

/* The caller has seen that nothing moves, so one snapshot serves as both before and after. */
static bool is_deadlocked(struct fabric *fabric)
{
	struct snapshot *snapshot = snapshot_new(fabric->topo);

	load_fetch_vitals(fabric, &snapshot->vitals);
	snapshot_finish(snapshot);

	g_autoptr(json_t) diagnosis = why_diagnose(snapshot, snapshot, 0);
	const json_t *finding;
	size_t i;

	snapshot_free(snapshot);
	json_array_foreach(json_object_get(diagnosis, "findings"), i, finding)
		if (g_str_equal(member_text(finding, "kind"), "deadlock"))
			return true;
	return false;
}

void standstill_describe(struct fabric *fabric, bool stands_still, json_t *report)
{
	bool is_deadlock = stands_still && is_deadlocked(fabric);
	bool is_stall = stands_still && !is_deadlock;

	json_object_update_new(report,
			       json_pack("{sb sb}", "deadlock", is_deadlock, "stalled", is_stall));
	if (is_stall && !json_object_get(report, "failure"))
		json_object_set_new(report, "failure",
				    json_string("packets are stuck, though in no credit loop"));
}
