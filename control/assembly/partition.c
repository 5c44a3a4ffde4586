#include "control/assembly/partition.h"

#include "topo/error.h"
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

bool assembly_partition(const struct topo_policy *policy, const char *text, uint16_t *pkey,
			uint64_t *sl, GError **error)
{
	unsigned number = 0;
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
