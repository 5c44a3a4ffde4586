/* Faults on cables. Both ends are told of each, and know whether it acts there. */
#include "control/supervisor/faults.h"

#include "control/assembly/cable_fault.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"
#include "topo/successor.h"

static GArray *records_of(struct fabric *fabric)
{
	if (!fabric->faults) {
		fabric->faults = g_array_new(false, false, sizeof(struct cable_fault));
		g_array_set_clear_func(fabric->faults, cable_fault_clear);
	}
	return fabric->faults;
}

static json_t *ask_end(struct fabric *fabric, const char *name, const struct cable_fault *record,
		       unsigned side, GError **error)
{
	json_t *fault = json_pack("{si si sO sO}", "id", record->id, "side", side, "settings",
				  record->settings, "lids", record->lids);

	return process_call_port(fabric, record->ends[side], name, fault, error);
}

/* An end whose process has died has no fault left, and no tally. */
static void remove_from_ends(struct fabric *fabric, const struct cable_fault *record)
{
	for (unsigned side = 0; side < 2; side++)
		json_decref(ask_end(fabric, "fault-remove", record, side, NULL));
}

static json_t *describe(struct fabric *fabric, const struct cable_fault *record)
{
	uint64_t packets = 0, hits = 0;

	for (unsigned side = 0; side < 2; side++) {
		g_autoptr(json_t) tally = ask_end(fabric, "fault-tally", record, side, NULL);

		packets += member_integer(tally, "packets");
		hits += member_integer(tally, "hits");
	}
	return cable_fault_describe(record, fabric->topo, packets, hits);
}

static bool read_record(const struct api_call *call, struct cable_fault *record, GError **error)
{
	const struct lid_names names = { .resolve = ports_resolve, .context = call->fabric };

	if (api_has(call, "filter"))
		ports_refresh(call->fabric);
	return api_cable(call, "port", record->ends, error) &&
	       cable_fault_read(record, call->request, error) &&
	       cable_fault_check(record, call->fabric->topo, error) &&
	       cable_fault_resolve(record, &names, error);
}

static bool add_to_ends(struct fabric *fabric, const struct cable_fault *record, GError **error)
{
	for (unsigned side = 0; side < 2; side++) {
		g_autoptr(json_t) reply = ask_end(fabric, "fault-add", record, side, error);

		if (!reply) {
			remove_from_ends(fabric, record);
			return false;
		}
	}
	return true;
}

json_t *api_fault_add(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	struct cable_fault record = { .id = fabric->last_fault_id + 1 };

	if (!read_record(call, &record, error) || !add_to_ends(fabric, &record, error)) {
		cable_fault_clear(&record);
		return NULL;
	}
	fabric->last_fault_id = record.id;
	g_array_append_val(records_of(fabric), record);
	fabric_log(fabric, "fault %u: %s on %s", record.id, member_text(record.settings, "kind"),
		   topo_port_name(fabric->topo, record.ends[0]).text);
	return json_pack("{s[o]}", "faults", describe(fabric, &record));
}

/* Reports the faults on the cable in "port", or that with "id", or all, and perhaps ends them. */
static json_t *visit(struct api_call *call, bool clears, GError **error)
{
	struct fabric *fabric = call->fabric;
	GArray *records = records_of(fabric);
	struct topo_end ends[2] = { 0 };
	uint64_t id = 0;

	if ((api_has(call, "port") && !api_cable(call, "port", ends, error)) ||
	    !api_integer(call, "id", 1, UINT_MAX, &id, error))
		return NULL;

	json_t *rows = json_array();

	for (unsigned i = 0; i < records->len; i++) {
		const struct cable_fault *record = &g_array_index(records, struct cable_fault, i);

		if (id && record->id != id)
			continue;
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
	if (id && !json_array_size(rows)) {
		error_input(error, "no fault has the id %u; see `ibemu fault list`", (unsigned)id);
		json_decref(rows);
		return NULL;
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

void faults_restore(struct fabric *fabric, const bool *nodes)
{
	const GArray *records = records_of(fabric);

	for (unsigned i = 0; i < records->len; i++) {
		const struct cable_fault *record = &g_array_index(records, struct cable_fault, i);

		for (unsigned side = 0; side < 2; side++)
			if (nodes[record->ends[side].node]) {
				json_decref(ask_end(fabric, "fault-remove", record, side, NULL));
				json_decref(ask_end(fabric, "fault-add", record, side, NULL));
			}
	}
}

void faults_follow(struct fabric *fabric, const struct topo_match *change)
{
	GArray *records = records_of(fabric);

	for (unsigned i = records->len; i--;) {
		struct cable_fault *record = &g_array_index(records, struct cable_fault, i);

		if (topo_cable_in_b(change, topo_port_at(change->a, record->ends[0])->cable) ==
		    TOPO_NONE) {
			remove_from_ends(fabric, record);
			fabric_log(fabric, "fault %u goes with its cable", record->id);
			g_array_remove_index(records, i);
			continue;
		}
		for (unsigned side = 0; side < 2; side++)
			record->ends[side] = topo_match_in_b(change, record->ends[side]);
	}
}
