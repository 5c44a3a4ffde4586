/* The sections for the subnet manager: `partitions`, and the standbys of `sm`. */
#include <string.h>

#include "topo/names.h"
#include "topo/read/readers.h"
#include "topo/read/yaml_document.h"

/* Names are looked up once the topology is whole. */
static bool mention(struct topo_yaml *yaml, const yaml_node_t *node, GArray *mentions,
		    struct topo_mention like, GError **error)
{
	g_autoptr(GPtrArray) names = topo_yaml_names(yaml, node, error);

	if (names && !topo_check_member_count(mentions->len + names->len, error))
		return false;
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
				      const yaml_node_t *pkey_node, bool is_renamed, GError **error)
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
	else if (!is_renamed && topo_partition_by_name(policy, name))
		topo_fail(error, "there are two partitions named %s; rename one", name);
	else
		return topo_partition_add(policy, name, (uint16_t)pkey, error);
	return NULL;
}

static bool read_ipoib(struct topo_yaml *yaml, const yaml_node_t *node,
		       struct topo_partition *partition, GError **error)
{
	partition->has_ipoib = true;
	if (!topo_yaml_truth(yaml, node, &partition->has_ipoib, error))
		return false;
	return partition->has_ipoib || partition->pkey != TOPO_DEFAULT_PKEY ||
	       topo_fail(error, "the default partition always has IPoIB; remove 'ipoib'");
}

/* Any name that partitions.conf can hold, since OpenSM is given it in such a file. */
static bool read_name(struct topo_yaml *yaml, const yaml_node_t *node,
		      struct topo_partition *partition, GError **error)
{
	if (!topo_yaml_bytes(yaml, node, "a name", &partition->name, error))
		return false;
	if (node && partition->pkey == TOPO_DEFAULT_PKEY)
		return topo_fail(error, "the default partition keeps its name; remove 'name'");
	return !strpbrk(partition->name, "=,:;#\r\n") ||
	       topo_fail(error, "a partition's name cannot hold a line end or any of =,:;#");
}

static bool mention_members(struct topo_yaml *yaml, const yaml_node_t *limited,
			    const yaml_node_t *full, struct topo_partition *partition,
			    GError **error)
{
	struct topo_mention like = { .partition = partition, .membership = TOPO_LIMITED };

	if (!mention_each(yaml, limited, yaml->builder->members, like, error))
		return false;
	like.membership = TOPO_FULL;
	return mention_each(yaml, full, yaml->builder->members, like, error);
}

static bool read_overrides(struct topo_yaml *yaml, const yaml_node_t *list,
			   struct topo_partition *partition, GError **error)
{
	static const char *const keys[] = { "limited", "members", NULL };

	if (!topo_yaml_expect(yaml, list, YAML_SEQUENCE_NODE, "lines such as '- limited: h3'",
			      error))
		return false;
	for (size_t i = 0; i < topo_yaml_count(list); i++) {
		const yaml_node_t *values[2] = { 0 };

		if (!topo_yaml_fields(yaml, topo_yaml_value(yaml, list, i), keys, values, error) ||
		    !mention_members(yaml, values[0], values[1], partition, error))
			return false;
	}
	return true;
}

/* Once the default partition lists anyone, the adapters that it leaves out are limited members. */
static bool read_partition(struct topo_yaml *yaml, const char *name, const yaml_node_t *node,
			   GError **error)
{
	enum {
		PKEY,
		MEMBERS,
		LIMITED,
		OVERRIDES,
		NAME,
		IPOIB,
		GROUPS,
		BROADCAST,
		COUNT = BROADCAST + TOPO_YAML_GROUP_KEY_COUNT
	};
	static const char *const keys[] = {
		"pkey", "members", "limited", "overrides",
		"name", "ipoib",   "groups",  TOPO_YAML_GROUP_KEYS,
		NULL,
	};
	const yaml_node_t *values[COUNT] = { 0 };

	if (!topo_check_name(name, error) || !topo_yaml_fields(yaml, node, keys, values, error))
		return false;

	struct topo_partition *partition =
		declare(yaml, name, values[PKEY], values[NAME] != NULL, error);

	if (partition && partition->pkey == TOPO_DEFAULT_PKEY && values[MEMBERS])
		topo_partition_admit(partition, TOPO_ALL_ADAPTERS, TOPO_LIMITED);
	return partition && read_name(yaml, values[NAME], partition, error) &&
	       read_ipoib(yaml, values[IPOIB], partition, error) &&
	       topo_yaml_group(yaml, values + BROADCAST, &partition->broadcast, error) &&
	       topo_yaml_groups(yaml, values[GROUPS], partition->groups, error) &&
	       mention_members(yaml, values[LIMITED], values[MEMBERS], partition, error) &&
	       read_overrides(yaml, values[OVERRIDES], partition, error);
}

static bool read_conf(struct topo_yaml *yaml, const char *name, GError **error)
{
	g_autofree char *path = topo_path_beside(yaml->path, name);

	return topo_may_read_files(yaml->builder, "list the partitions", error) &&
	       topo_read_partitions(&yaml->builder->topo->sm.policy, path, error);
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
