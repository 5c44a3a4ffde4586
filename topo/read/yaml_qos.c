/* The `qos` section. */
#include <string.h>

#include "topo/read/yaml_document.h"
#include "topo/read/yaml_words.h"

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

/* Adds to the `*count` entries of `table`. */
static bool read_weights(struct topo_yaml *yaml, const yaml_node_t *node, struct topo_weight *table,
			 unsigned *count, GError **error)
{
	if (!topo_yaml_expect(yaml, node, YAML_MAPPING_NODE,
			      "a weight for each VL, such as {0: 64, 1: 192}", error))
		return false;
	if (topo_yaml_count(node) > TOPO_DATA_VLS)
		return topo_fail(error, "there are only %d VLs; give each one weight",
				 TOPO_DATA_VLS);
	if (*count + topo_yaml_count(node) > TOPO_ARBITRATION_ENTRIES)
		return topo_fail(error, "an arbitration table has %d entries; remove some",
				 TOPO_ARBITRATION_ENTRIES);
	for (size_t i = 0; i < topo_yaml_count(node); i++) {
		unsigned vl = 0, blocks = 0;

		if (!topo_yaml_number(yaml, topo_yaml_key(yaml, node, i), "a VL", 0,
				      TOPO_DATA_VLS - 1, &vl, error) ||
		    !topo_yaml_number(yaml, topo_yaml_value(yaml, node, i), "a weight", 0,
				      UINT8_MAX, &blocks, error))
			return false;
		table[(*count)++] = (struct topo_weight){ (uint8_t)vl, (uint8_t)blocks };
	}
	return true;
}

/* A list of mappings lets a VL have several turns. */
static bool read_table(struct topo_yaml *yaml, const yaml_node_t *node, struct topo_weight *table,
		       GError **error)
{
	unsigned count = 0;

	if (!node || node->type != YAML_SEQUENCE_NODE)
		return read_weights(yaml, node, table, &count, error);
	for (size_t i = 0; i < topo_yaml_count(node); i++)
		if (!read_weights(yaml, topo_yaml_value(yaml, node, i), table, &count, error))
			return false;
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
	struct topo_qos qos = topo_yaml_default_qos();
	unsigned limit = 0;

	if (!section)
		return true;
	if (!topo_yaml_fields(yaml, section, keys, values, error))
		return false;
	if (values[LOW])
		memset(qos.low, 0, sizeof(qos.low));
	if (!read_mapping(yaml, values[MAPPING], &qos, error) ||
	    !read_table(yaml, values[HIGH], qos.high, error) ||
	    !read_table(yaml, values[LOW], qos.low, error) ||
	    !topo_yaml_number(yaml, values[LIMIT], "high_limit", 0, UINT8_MAX, &limit, error))
		return false;
	qos.high_limit = (uint8_t)limit;
	g_free(policy->qos);
	policy->qos = g_memdup2(&qos, sizeof(qos));
	return true;
}
