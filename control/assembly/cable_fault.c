#include "control/assembly/cable_fault.h"

#include <inttypes.h>

#include "topo/lookup.h"

bool cable_find_peer(const struct topo *topo, struct topo_end ends[2], GError **error)
{
	if (!ends[0].port)
		return error_input(error,
				   "a cable is in a port; name one of the switch's, such as %s:1",
				   topo->nodes[ends[0].node].name);
	ends[1] = topo_peer(topo, ends[0]);
	return ends[1].node != TOPO_NONE ||
	       error_input(error, "%s has no cable; `ibemu topo cables` lists them",
			   topo_port_name(topo, ends[0]).text);
}

bool cable_fault_read(struct cable_fault *fault, const json_t *request, GError **error)
{
	const char *action = json_string_value(json_object_get(request, "action"));
	const json_t *share = json_object_get(request, "share");
	const json_t *seed = json_object_get(request, "seed");

	if (!action)
		return error_input(error, "the call needs \"action\", as a string");
	if (seed && (!json_is_integer(seed) || json_integer_value(seed) < 0))
		return error_input(error, "seed must be a whole number from 0 to %" PRId64,
				   INT64_MAX);
	fault->seed = seed ? (uint64_t)json_integer_value(seed) : fault->id;
	fault->share = share ? json_number_value(share) : 1;
	fault->action = fault_action_named(action);
	if (fault->action == FAULT_ACTIONS)
		return error_input(error, "no fault '%s'; choose drop, corrupt or duplicate",
				   action);
	return (fault->share > 0 && fault->share <= 1) ||
	       error_input(error, "a share must be more than 0, and at most 1");
}

/* The two directions draw from different streams. */
struct fault cable_fault_at(const struct cable_fault *fault, unsigned side)
{
	return (struct fault){
		.id = fault->id,
		.action = fault->action,
		.share = fault->share,
		.rng.state = side ? ~fault->seed : fault->seed,
	};
}

json_t *cable_fault_describe(const struct cable_fault *fault, const struct topo *topo,
			     uint64_t packets, uint64_t hits)
{
	return json_pack("{si ss ss ss sf sI sI sI}", "id", fault->id, "port",
			 topo_port_name(topo, fault->ends[0]).text, "peer",
			 topo_port_name(topo, fault->ends[1]).text, "action",
			 fault_action_names[fault->action], "share", fault->share, "seed",
			 (json_int_t)fault->seed, "packets", (json_int_t)packets, "hits",
			 (json_int_t)hits);
}
