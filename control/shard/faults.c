/* Calls that put faults on a shard's ports, and report what they have done. */
#include "control/shard/internal.h"
#include "dataplane/link/fault.h"

json_t *shard_fault_add(struct shard_call *call, GError **error)
{
	const json_t *request = call->request;
	const struct fault fault = {
		.id = (unsigned)number_at(request, "id"),
		.action = (enum fault_action)number_at(request, "action"),
		.share = json_number_value(json_object_get(request, "share")),
		.rng.state = (uint64_t)number_at(request, "seed"),
	};

	fault_add(shard_port(call->shard, request), &fault);
	return NULL;
}

json_t *shard_fault_tally(struct shard_call *call, GError **error)
{
	const struct fault *fault = *fault_find(shard_port(call->shard, call->request),
						(unsigned)number_at(call->request, "id"));

	return fault ? json_pack("{sI sI}", "packets", (json_int_t)fault->packets, "hits",
				 (json_int_t)fault->hits)
		     : NULL;
}

json_t *shard_fault_remove(struct shard_call *call, GError **error)
{
	fault_remove(shard_port(call->shard, call->request),
		     (unsigned)number_at(call->request, "id"));
	return NULL;
}
