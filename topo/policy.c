#include "topo/policy.h"

#include "topo/error.h"
#include "topo/names.h"
#include "topo/number.h"

static void free_partition(void *data)
{
	struct topo_partition *partition = data;

	g_hash_table_unref(partition->rules);
	g_array_unref(partition->groups);
	g_free(partition->name);
	g_free(partition);
}

void topo_policy_clear(struct topo_policy *policy)
{
	g_clear_pointer(&policy->partitions, g_ptr_array_unref);
	g_clear_pointer(&policy->qos, g_free);
	g_clear_pointer(&policy->routes, g_hash_table_unref);
}

void topo_policy_reset_partitions(struct topo_policy *policy, enum topo_membership everyone)
{
	g_clear_pointer(&policy->partitions, g_ptr_array_unref);
	policy->partitions = g_ptr_array_new_with_free_func(free_partition);

	struct topo_partition *partition =
		topo_partition_add(policy, "default", TOPO_DEFAULT_PKEY, NULL);

	partition->has_ipoib = true;
	topo_partition_admit_all(partition, everyone);
}

struct topo_partition *topo_partition_by_pkey(const struct topo_policy *policy, uint16_t pkey)
{
	for (unsigned i = 0; i < topo_partition_count(policy); i++) {
		struct topo_partition *partition = policy->partitions->pdata[i];

		if (partition->pkey == (pkey & TOPO_DEFAULT_PKEY))
			return partition;
	}
	return NULL;
}

struct topo_partition *topo_partition_by_name(const struct topo_policy *policy, const char *name)
{
	for (unsigned i = 0; *name && i < topo_partition_count(policy); i++) {
		struct topo_partition *partition = policy->partitions->pdata[i];

		if (topo_same_name(partition->name, name))
			return partition;
	}
	return NULL;
}

static uint16_t free_pkey(const struct topo_policy *policy)
{
	bool is_taken[TOPO_MAX_PARTITIONS + 1] = { true };
	uint16_t pkey = 0;

	for (unsigned i = 0; i < topo_partition_count(policy); i++) {
		const struct topo_partition *partition = policy->partitions->pdata[i];

		if (partition->pkey <= TOPO_MAX_PARTITIONS)
			is_taken[partition->pkey] = true;
	}
	while (is_taken[pkey])
		pkey++;
	return pkey;
}

/* RFC 4391: the scope, IPv4's signature, the P_Key of a full member, and all ones. */
static struct topo_group broadcast_group(uint16_t pkey)
{
	return (struct topo_group){
		.mgid = { 0xff, 0x10 | TOPO_LINK_LOCAL_SCOPE, 0x40, 0x1b, 0x80 | pkey >> 8,
			  (uint8_t)pkey, [12] = 0xff, 0xff, 0xff, 0xff },
		.qkey = TOPO_IPOIB_QKEY,
	};
}

struct topo_partition *topo_partition_add(struct topo_policy *policy, const char *name,
					  uint16_t pkey, GError **error)
{
	if (policy->partitions->len == TOPO_MAX_PARTITIONS) {
		topo_fail(error, "there are more than %d partitions; merge some",
			  TOPO_MAX_PARTITIONS);
		return NULL;
	}

	struct topo_partition *partition = g_new(struct topo_partition, 1);

	*partition = (struct topo_partition){
		.name = g_strdup(name),
		.pkey = pkey ? pkey & TOPO_DEFAULT_PKEY : free_pkey(policy),
		.groups = g_array_new(false, false, sizeof(struct topo_group)),
		.rules = g_hash_table_new_full(topo_hash_guid, g_int64_equal, NULL, g_free),
	};
	partition->broadcast = broadcast_group(partition->pkey);
	g_ptr_array_add(policy->partitions, partition);
	return partition;
}

void topo_partition_admit(struct topo_partition *partition, enum topo_audience audience,
			  enum topo_membership membership)
{
	partition->audiences[audience] =
		(struct topo_rule){ .order = ++partition->rule_count, .membership = membership };
}

void topo_partition_admit_all(struct topo_partition *partition, enum topo_membership membership)
{
	for (enum topo_audience kind = TOPO_ALL_ADAPTERS; kind <= TOPO_ALL_ROUTERS; kind++)
		topo_partition_admit(partition, kind, membership);
}

void topo_partition_admit_port(struct topo_partition *partition, uint64_t guid,
			       enum topo_membership membership)
{
	struct topo_rule *rule = g_new(struct topo_rule, 1);

	*rule = (struct topo_rule){ guid, ++partition->rule_count, membership };
	g_hash_table_replace(partition->rules, &rule->guid, rule);
}

static const struct topo_rule *later(const struct topo_rule *a, const struct topo_rule *b)
{
	return b && b->order > a->order ? b : a;
}

enum topo_membership topo_membership_of(const struct topo_partition *partition, uint64_t guid,
					enum topo_audience kind, bool is_manager)
{
	const struct topo_rule *rule =
		later(&partition->audiences[kind], g_hash_table_lookup(partition->rules, &guid));

	if (!is_manager)
		return rule->membership;
	if (partition->pkey == TOPO_DEFAULT_PKEY)
		return TOPO_FULL;
	return later(rule, &partition->audiences[TOPO_MANAGER])->membership;
}
