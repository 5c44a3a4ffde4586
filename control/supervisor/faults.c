/* Faults on cables. Each acts at both ends, on the packets that leave there. */
#include "control/supervisor/calls.h"
#include "control/supervisor/process.h"
#include "dataplane/link/fault.h"
#include "topo/lookup.h"

struct fault_record {
	unsigned id;
	struct topo_end ends[2]; /* the first is the one that was named */
	enum fault_action action;
	double share;
	uint64_t seed;
};

static GArray *records_of(struct fabric *fabric)
{
	if (!fabric->faults)
		fabric->faults = g_array_new(false, false, sizeof(struct fault_record));
	return fabric->faults;
}

/* The two directions draw from different streams. */
static json_t *ask_end(struct fabric *fabric, const char *name, const struct fault_record *record,
		       unsigned side, GError **error)
{
	const struct topo_end end = record->ends[side];
	uint64_t seed = side ? ~record->seed : record->seed;

	return process_call(fabric_process(fabric, end.node),
			    json_pack("{ss si si si si sf sI}", "call", name, "node", end.node,
				      "port", end.port, "id", record->id, "action", record->action,
				      "share", record->share, "seed", (json_int_t)seed),
			    error);
}

/* An end whose process has died has no fault left, and no tally. */
static void remove_from_ends(struct fabric *fabric, const struct fault_record *record)
{
	for (unsigned side = 0; side < 2; side++)
		json_decref(ask_end(fabric, "fault-remove", record, side, NULL));
}

static json_t *describe(struct fabric *fabric, const struct fault_record *record)
{
	json_int_t packets = 0, hits = 0;

	for (unsigned side = 0; side < 2; side++) {
		g_autoptr(json_t) tally = ask_end(fabric, "fault-tally", record, side, NULL);

		packets += json_integer_value(json_object_get(tally, "packets"));
		hits += json_integer_value(json_object_get(tally, "hits"));
	}
	return json_pack("{si ss ss ss sf sI sI sI}", "id", record->id, "port",
			 topo_port_name(fabric->topo, record->ends[0]).text, "peer",
			 topo_port_name(fabric->topo, record->ends[1]).text, "action",
			 fault_action_names[record->action], "share", record->share, "seed",
			 (json_int_t)record->seed, "packets", packets, "hits", hits);
}

static bool read_cable(const struct api_call *call, struct topo_end ends[2], GError **error)
{
	const struct topo *topo = call->fabric->topo;

	if (!api_port(call, "port", &ends[0], error))
		return false;
	if (!ends[0].port)
		return error_input(
			error,
			"a fault is on a cable; name one of the switch's ports, such as %s:1",
			topo->nodes[ends[0].node].name);
	ends[1] = topo_peer(topo, ends[0]);
	return ends[1].node != TOPO_NONE ||
	       error_input(error, "%s has no cable; `ibemu status` lists the links",
			   topo_port_name(topo, ends[0]).text);
}

static bool read_fault(const struct api_call *call, struct fault_record *record, GError **error)
{
	const char *action = api_text(call, "action", error);

	if (!action || !read_cable(call, record->ends, error) ||
	    !api_integer(call, "seed", 0, INT64_MAX, &record->seed, error))
		return false;
	record->action = fault_action_named(action);
	if (record->action == FAULT_ACTIONS)
		return error_input(error, "no fault '%s'; choose drop, corrupt or duplicate",
				   action);
	if (api_has(call, "share"))
		record->share = json_number_value(json_object_get(call->request, "share"));
	return (record->share > 0 && record->share <= 1) ||
	       error_input(error, "a share must be more than 0, and at most 1");
}

json_t *api_fault_add(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	struct fault_record record = { .share = 1, .seed = fabric->last_fault_id + 1 };

	if (!read_fault(call, &record, error))
		return NULL;
	record.id = ++fabric->last_fault_id;
	for (unsigned side = 0; side < 2; side++) {
		g_autoptr(json_t) reply = ask_end(fabric, "fault-add", &record, side, error);

		if (!reply) {
			remove_from_ends(fabric, &record);
			return NULL;
		}
	}
	g_array_append_val(records_of(fabric), record);
	fabric_log(fabric, "fault %u: %s %g%% of the data packets on %s", record.id,
		   fault_action_names[record.action], 100 * record.share,
		   topo_port_name(fabric->topo, record.ends[0]).text);
	return json_pack("{s[o]}", "faults", describe(fabric, &record));
}

/* Reports the faults on the cable in "port", or on all, and perhaps ends them. */
static json_t *visit(struct api_call *call, bool clears, GError **error)
{
	struct fabric *fabric = call->fabric;
	GArray *records = records_of(fabric);
	struct topo_end ends[2] = { 0 };

	if (api_has(call, "port") && !read_cable(call, ends, error))
		return NULL;

	json_t *rows = json_array();

	for (unsigned i = 0; i < records->len; i++) {
		const struct fault_record *record = &g_array_index(records, struct fault_record, i);

		if (ends[0].port && topo_port_at(fabric->topo, record->ends[0])->cable !=
					    topo_port_at(fabric->topo, ends[0])->cable)
			continue;
		json_array_append_new(rows, describe(fabric, record));
		if (clears) {
			remove_from_ends(fabric, record);
			fabric_log(fabric, "fault %u is cleared", record->id);
			g_array_remove_index(records, i--);
		}
	}
	return json_pack("{so}", "faults", rows);
}

json_t *api_fault_list(struct api_call *call, GError **error)
{
	return visit(call, false, error);
}

json_t *api_fault_clear(struct api_call *call, GError **error)
{
	return visit(call, true, error);
}
