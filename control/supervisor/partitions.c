#include "control/supervisor/partitions.h"

#include "control/assembly/partition.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

bool partitions_argument(const struct api_call *call, uint16_t *pkey, uint64_t *sl, GError **error)
{
	const char *text =
		api_has(call, "partition") ? api_text(call, "partition", error) : "0x7fff";

	return text && assembly_partition(&call->fabric->topo->sm.policy, text, pkey, sl, error);
}

uint16_t partitions_entry(const struct fabric *fabric, struct topo_end end, uint16_t pkey)
{
	g_autoptr(json_t) entry =
		process_call_port(fabric, end, "pkey", json_pack("{si}", "pkey", pkey), NULL);

	return (uint16_t)json_integer_value(entry);
}

uint16_t partitions_sender_entry(const struct fabric *fabric, struct topo_end end, uint16_t pkey,
				 GError **error)
{
	uint16_t entry = partitions_entry(fabric, end, pkey);

	if (!entry && process_check(fabric_process(fabric, end.node), error))
		error_failed(error,
			     "%s is not a member of the partition 0x%04x, and cannot send in it",
			     topo_port_name(fabric->topo, end).text, pkey);
	return entry;
}
