/* Calls that put faults and packets on a shard's ports, and report what has become of them. */
#include "control/assembly/cable_fault.h"
#include "control/shard/internal.h"
#include "dataplane/link/inject.h"

json_t *shard_fault_add(struct shard_call *call, GError **error)
{
	const json_t *request = call->request;
	const struct cable_fault fault = {
		.id = (unsigned)member_integer(request, "id"),
		.settings = json_object_get(request, "settings"),
		.lids = json_object_get(request, "lids"),
	};

	cable_fault_put(&fault, (unsigned)member_integer(request, "side"),
			shard_port(call->shard, request));
	return NULL;
}

json_t *shard_fault_tally(struct shard_call *call, GError **error)
{
	const struct fault *fault = fault_find(shard_port(call->shard, call->request),
					       (unsigned)member_integer(call->request, "id"));

	return fault ? json_pack("{sI sI}", "packets", (json_int_t)fault->packets, "hits",
				 (json_int_t)fault->hits)
		     : NULL;
}

json_t *shard_fault_remove(struct shard_call *call, GError **error)
{
	fault_remove(shard_port(call->shard, call->request),
		     (unsigned)member_integer(call->request, "id"));
	return NULL;
}

/* Takes as many of "packets", which are in base64, as there is room for. */
json_t *shard_inject(struct shard_call *call, GError **error)
{
	struct port *port = shard_port(call->shard, call->request);
	const json_t *packets = json_object_get(call->request, "packets");
	enum inject_outcome outcome = INJECT_QUEUED;
	size_t taken = 0;

	while (outcome == INJECT_QUEUED && taken < json_array_size(packets)) {
		size_t size;
		g_autofree uint8_t *bytes =
			g_base64_decode(json_string_value(json_array_get(packets, taken)), &size);

		outcome = inject_packet(port, bytes, size);
		taken += outcome == INJECT_QUEUED;
	}
	return json_pack("{sI si sb}", "taken", (json_int_t)taken, "waiting",
			 inject_count_waiting(port), "inactive", outcome == INJECT_INACTIVE);
}
