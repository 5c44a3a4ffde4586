/* The sections for the subnet manager: `partitions`, `qos`, and the standbys of `sm`. */
#include "topo/names.h"
#include "topo/yaml_document.h"

enum {
	DEFAULT_WEIGHT = 64,
	MIN_MTU = 256,
	MAX_MTU = 4096,
};

/* Names are looked up once the topology is whole. */
static bool mention(struct topo_yaml *yaml, const yaml_node_t *node, GArray *mentions,
		    struct topo_mention like, GError **error)
{
	g_autoptr(GPtrArray) names = topo_yaml_names(yaml, node, error);

	for (unsigned i = 0; names && i < names->len; i++) {
		like.name = g_string_chunk_insert(yaml->builder->strings, names->pdata[i]);
		like.place = yaml->builder->place;
		g_array_append_val(mentions, like);
	}
	return names != NULL;
}

/* One list of names, or a YAML list of such lists. */
static bool mention_each(struct topo_yaml *yaml, const yaml_node_t *node, GArray *mentions,
			 struct topo_mention like, GError **error)
{
	if (!node || node->type != YAML_SEQUENCE_NODE)
		return !node || mention(yaml, node, mentions, like, error);
	for (size_t i = 0; i < topo_yaml_count(node); i++)
		if (!mention(yaml, topo_yaml_value(yaml, node, i), mentions, like, error))
			return false;
	return true;
}

bool topo_yaml_standbys(struct topo_yaml *yaml, const yaml_node_t *node, GError **error)
{
	GArray *standbys = yaml->builder->standbys;
	struct topo_mention like = { 0 };

	if (node)
		g_array_set_size(standbys, 0);
	if (!node || node->type != YAML_MAPPING_NODE)
		return mention_each(yaml, node, standbys, like, error);
	for (size_t i = 0; i < topo_yaml_count(node); i++)
		if (!topo_yaml_number(yaml, topo_yaml_value(yaml, node, i), "a priority", 0,
				      TOPO_MAX_PRIORITY, &like.priority, error) ||
		    !mention(yaml, topo_yaml_key(yaml, node, i), standbys, like, error))
			return false;
	return true;
}

static struct topo_partition *declare(struct topo_yaml *yaml, const char *name,
				      const yaml_node_t *pkey_node, GError **error)
{
	struct topo_policy *policy = &yaml->builder->topo->sm.policy;
	bool is_default = topo_same_name(name, "default");
	unsigned pkey = is_default ? TOPO_DEFAULT_PKEY : 0;

	if (!topo_yaml_number(yaml, pkey_node, "pkey", 1, UINT16_MAX, &pkey, error))
		return NULL;

	struct topo_partition *holder = topo_partition_by_pkey(policy, (uint16_t)pkey);

	if (is_default && holder == policy->partitions->pdata[0])
		return holder;
	if (is_default)
		topo_fail(error, "the default partition has the P_Key 0x7fff; remove 'pkey'");
	else if (!(pkey & TOPO_DEFAULT_PKEY))
		topo_fail(error, "%s needs a pkey from 0x1 to 0x7ffe", name);
	else if (holder)
		topo_fail(error, "%s has the pkey of %s; choose another", name, holder->name);
	else if (topo_partition_by_name(policy, name))
		topo_fail(error, "there are two partitions named %s; rename one", name);
	else
		return topo_partition_add(policy, name, (uint16_t)pkey, error);
	return NULL;
}

static bool read_traits(struct topo_yaml *yaml, const yaml_node_t *const *values,
			struct topo_partition *partition, GError **error)
{
	unsigned mtu = 0, sl = 0;
	const char *ipoib = "true";

	if (!topo_yaml_number(yaml, values[0], "mtu", MIN_MTU, MAX_MTU, &mtu, error))
		return false;
	if (mtu & (mtu - 1))
		return topo_fail(error, "mtu is 256, 512, 1024, 2048 or 4096, not %u", mtu);
	if (!topo_yaml_number(yaml, values[1], "sl", 0, TOPO_SL_COUNT - 1, &sl, error) ||
	    !topo_yaml_text(yaml, values[2], "true or false", &ipoib, error))
		return false;
	partition->broadcast.mtu_code = (uint8_t)(mtu ? g_bit_storage(mtu / MIN_MTU) : 0);
	partition->broadcast.sl = (uint8_t)sl;
	partition->has_ipoib = topo_same_name(ipoib, "true");
	if (!partition->has_ipoib && !topo_same_name(ipoib, "false"))
		return topo_fail(error, "ipoib is true or false, not '%s'", ipoib);
	return partition->has_ipoib || partition->pkey != TOPO_DEFAULT_PKEY ||
	       topo_fail(error, "the default partition always has IPoIB; remove 'ipoib'");
}

/* Once the default partition lists anyone, the adapters that it leaves out are limited members. */
static bool read_partition(struct topo_yaml *yaml, const char *name, const yaml_node_t *node,
			   GError **error)
{
	enum {
		PKEY,
		MEMBERS,
		LIMITED,
		TRAITS,
		COUNT = TRAITS + 3
	};
	static const char *const keys[] = {
		"pkey", "members", "limited", "mtu", "sl", "ipoib", NULL
	};
	const yaml_node_t *values[COUNT] = { 0 };
	GArray *members = yaml->builder->members;

	if (!topo_check_name(name, error) || !topo_yaml_fields(yaml, node, keys, values, error))
		return false;

	struct topo_partition *partition = declare(yaml, name, values[PKEY], error);
	const struct topo_mention full = { .partition = partition, .membership = TOPO_FULL };
	const struct topo_mention limited = { .partition = partition, .membership = TOPO_LIMITED };

	if (partition && partition->pkey == TOPO_DEFAULT_PKEY && values[MEMBERS])
		topo_partition_admit(partition, TOPO_ALL_ADAPTERS, TOPO_LIMITED);
	return partition && read_traits(yaml, values + TRAITS, partition, error) &&
	       mention_each(yaml, values[LIMITED], members, limited, error) &&
	       mention_each(yaml, values[MEMBERS], members, full, error);
}

static bool read_conf(struct topo_yaml *yaml, const char *name, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(yaml->path);
	g_autofree char *path =
		g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);

	return topo_read_partitions(&yaml->builder->topo->sm.policy, path, error);
}

bool topo_yaml_partitions(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	const char *name = "";

	if (!section)
		return true;
	g_array_set_size(yaml->builder->members, 0);
	if (topo_yaml_text(yaml, section, "a file", &name, NULL) && *name)
		return read_conf(yaml, name, error);
	if (!topo_yaml_expect(yaml, section, YAML_MAPPING_NODE,
			      "lines such as 'storage: {pkey: 0x10, members: h1}', or a file",
			      error))
		return false;
	topo_policy_reset_partitions(&yaml->builder->topo->sm.policy, TOPO_FULL);
	for (size_t i = 0; i < topo_yaml_count(section); i++)
		if (!topo_yaml_text(yaml, topo_yaml_key(yaml, section, i), "a partition's name",
				    &name, error) ||
		    !read_partition(yaml, name, topo_yaml_value(yaml, section, i), error))
			return false;
	return true;
}

static bool read_mapping(struct topo_yaml *yaml, const yaml_node_t *node, struct topo_qos *qos,
			 GError **error)
{
	if (!topo_yaml_expect(yaml, node, YAML_MAPPING_NODE,
			      "a VL for each SL, such as {0: 0, 1: 1}", error))
		return false;
	for (size_t i = 0; i < topo_yaml_count(node); i++) {
		unsigned sl = 0, vl = 0;

		if (!topo_yaml_number(yaml, topo_yaml_key(yaml, node, i), "an SL", 0,
				      TOPO_SL_COUNT - 1, &sl, error) ||
		    !topo_yaml_number(yaml, topo_yaml_value(yaml, node, i), "a VL", 0,
				      TOPO_DATA_VLS - 1, &vl, error))
			return false;
		qos->sl_to_vl[sl] = (uint8_t)vl;
	}
	return true;
}

static bool read_weights(struct topo_yaml *yaml, const yaml_node_t *node, struct topo_weight *table,
			 GError **error)
{
	if (!topo_yaml_expect(yaml, node, YAML_MAPPING_NODE,
			      "a weight for each VL, such as {0: 64, 1: 192}", error))
		return false;
	if (topo_yaml_count(node) > TOPO_DATA_VLS)
		return topo_fail(error, "there are only %d VLs; give each one weight",
				 TOPO_DATA_VLS);
	for (size_t i = 0; i < topo_yaml_count(node); i++) {
		unsigned vl = 0, blocks = 0;

		if (!topo_yaml_number(yaml, topo_yaml_key(yaml, node, i), "a VL", 0,
				      TOPO_DATA_VLS - 1, &vl, error) ||
		    !topo_yaml_number(yaml, topo_yaml_value(yaml, node, i), "a weight", 0,
				      UINT8_MAX, &blocks, error))
			return false;
		table[i] = (struct topo_weight){ (uint8_t)vl, (uint8_t)blocks };
	}
	return true;
}

/* What is left out is as on a new port. */
bool topo_yaml_qos(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	enum {
		MAPPING,
		HIGH,
		LOW,
		LIMIT,
		COUNT
	};
	static const char *const keys[] = { "sl2vl", "high", "low", "high_limit", NULL };
	struct topo_policy *policy = &yaml->builder->topo->sm.policy;
	const yaml_node_t *values[COUNT] = { 0 };
	struct topo_qos qos = { 0 };
	unsigned limit = 0;

	if (!section)
		return true;
	if (!topo_yaml_fields(yaml, section, keys, values, error))
		return false;
	for (unsigned sl = 0; sl < TOPO_SL_COUNT; sl++)
		qos.sl_to_vl[sl] = sl % TOPO_DATA_VLS;
	for (unsigned vl = 0; !values[LOW] && vl < TOPO_DATA_VLS; vl++)
		qos.low[vl] = (struct topo_weight){ (uint8_t)vl, DEFAULT_WEIGHT };
	if (!read_mapping(yaml, values[MAPPING], &qos, error) ||
	    !read_weights(yaml, values[HIGH], qos.high, error) ||
	    !read_weights(yaml, values[LOW], qos.low, error) ||
	    !topo_yaml_number(yaml, values[LIMIT], "high_limit", 0, UINT8_MAX, &limit, error))
		return false;
	qos.high_limit = (uint8_t)limit;
	g_free(policy->qos);
	policy->qos = g_memdup2(&qos, sizeof(qos));
	return true;
}
