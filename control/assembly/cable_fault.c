#include "control/assembly/cable_fault.h"

#include "control/api/member.h"
#include "control/api/quantity.h"
#include "control/assembly/filter_names.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

bool cable_find_peer(const struct topo *topo, struct topo_end ends[2], GError **error)
{
	if (!ends[0].port)
		return error_input(error,
				   "a cable is in a port; name one of the switch's, such as %s:1",
				   topo->nodes[ends[0].node].name);
	ends[1] = topo_peer(topo, ends[0]);
	return ends[1].node != TOPO_NONE ||
	       error_input(
		       error,
		       "%s has no cable; `ibemu status` lists those of a fabric, and `ibemu topo cables` those of a file",
		       topo_port_name(topo, ends[0]).text);
}

bool cable_fault_check(const struct cable_fault *fault, const struct topo *topo, GError **error)
{
	return fault_action_named(member_text(fault->settings, "kind")) != FAULT_STALL ||
	       !topo_is_ethernet(topo, fault->ends[0]) ||
	       topo_ethernet_value(&topo->ethernet, TOPO_PFC) ||
	       error_input(
		       error,
		       "on Ethernet a stall is a pause, and with PFC off %s sends none; use drop or delay",
		       topo_port_name(topo, fault->ends[0]).text);
}

bool cable_fault_resolve(struct cable_fault *fault, const struct lid_names *names, GError **error)
{
	const char *filter = member_optional_text(fault->settings, "filter");

	fault->lids = filter ? filter_names_look_up(filter, names, error) : json_object();
	return fault->lids != NULL;
}

void cable_fault_clear(void *fault)
{
	g_clear_pointer(&((struct cable_fault *)fault)->settings, json_decref);
	g_clear_pointer(&((struct cable_fault *)fault)->lids, json_decref);
}

/* A stall acts where packets come in, and the others where they leave. */
static bool acts_at(const struct cable_fault *fault, enum fault_action action, unsigned side)
{
	const char *direction = member_text(fault->settings, "direction");
	bool sends = g_str_equal(direction, side ? "in" : "out");

	return g_str_equal(direction, "both") || sends != (action == FAULT_STALL);
}

static uint8_t stalled_vls(const struct cable_fault *fault)
{
	return json_object_get(fault->settings, "vl")
		       ? (uint8_t)(1u << member_integer(fault->settings, "vl"))
		       : UINT8_MAX;
}

/* The two directions draw from different streams. */
void cable_fault_put(const struct cable_fault *fault, unsigned side, struct port *port)
{
	enum fault_action action = fault_action_named(member_text(fault->settings, "kind"));
	const char *text = member_optional_text(fault->settings, "filter");

	if (!acts_at(fault, action, side))
		return;

	struct filter *filter = text ? filter_names_compile(text, fault->lids) : NULL;
	uint64_t seed = member_integer(fault->settings, "seed");
	const struct fault end = {
		.id = fault->id,
		.action = action,
		.share = member_real(fault->settings, "share"),
		.rng.state = side ? ~seed : seed,
		.filter = filter,
		.strikes_vl15 = member_is_true(fault->settings, "management") ||
				(filter && filter_names_management(filter)),
		.skip = MAX(member_integer(fault->settings, "nth"), 1) - 1,
		.limit = member_integer(fault->settings, "count"),
		.delay_ps = quantity_seconds_to_ps(member_real(fault->settings, "delay_s")),
		.bit_error_rate = member_real(fault->settings, "rate"),
		.stalled_vls = action == FAULT_STALL ? stalled_vls(fault) : 0,
	};

	fault_add(port, &end);
}

json_t *cable_fault_describe(const struct cable_fault *fault, const struct topo *topo,
			     uint64_t packets, uint64_t hits)
{
	json_t *row = json_pack("{si ss ss}", "id", fault->id, "port",
				topo_port_name(topo, fault->ends[0]).text, "peer",
				topo_port_name(topo, fault->ends[1]).text);

	json_object_update(row, fault->settings);
	json_object_update_new(row, json_pack("{sI sI}", "packets", (json_int_t)packets, "hits",
					      (json_int_t)hits));
	return row;
}
