#include "control/supervisor/partitions.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"
#include "topo/number.h"

static bool fail_unknown(const struct topo_policy *policy, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);

	if (!policy->partitions)
		return error_input(
			error,
			"no partition '%s': the fabric was given none; use a P_Key such as 0x10",
			name);
	for (unsigned i = 0; i < policy->partitions->len; i++)
		g_ptr_array_add(names,
				((struct topo_partition *)policy->partitions->pdata[i])->name);
	return topo_fail_unknown(error, "partition", name, (const char *const *)names->pdata);
}

bool partitions_argument(const struct api_call *call, uint16_t *pkey, uint64_t *sl, GError **error)
{
	const struct topo_policy *policy = &call->fabric->topo->sm.policy;
	const char *text =
		api_has(call, "partition") ? api_text(call, "partition", error) : "0x7fff";
	unsigned number = 0;

	if (!text)
		return false;

	const struct topo_partition *partition = topo_partition_by_name(policy, text);

	if (!partition && !g_ascii_isdigit(*text))
		return fail_unknown(policy, text, error);
	if (!partition && !topo_parse_number(text, "a P_Key", 1, UINT16_MAX, &number, error))
		return false;
	*pkey = partition ? partition->pkey : number & TOPO_DEFAULT_PKEY;
	partition = topo_partition_by_pkey(policy, *pkey);
	*sl = partition ? partition->broadcast.sl : 0;
	return *pkey || error_input(error, "%s is no valid P_Key; choose 0x1 to 0x7fff", text);
}

uint16_t partitions_entry(const struct fabric *fabric, struct topo_end end, uint16_t pkey)
{
	json_t *request = json_pack("{ss si si si}", "call", "pkey", "node", end.node, "port",
				    end.port, "pkey", pkey);
	g_autoptr(json_t) entry = process_call(fabric_process(fabric, end.node), request, NULL);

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
