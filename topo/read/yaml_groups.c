/* A partition's multicast groups: the settings of its broadcast group, and its `groups`. */
#include <arpa/inet.h>

#include "topo/names.h"
#include "topo/read/yaml_document.h"
#include "topo/read/yaml_words.h"

enum {
	MIN_MTU = 256,
	MAX_MTU = 4096,
	MAX_FLOW_LABEL = 0xfffff,
};

/* In the order of TOPO_YAML_GROUP_KEYS. */
enum {
	MTU,
	RATE,
	SL,
	QKEY,
	TRAFFIC_CLASS,
	FLOW_LABEL,
};

static bool read_mtu(struct topo_yaml *yaml, const yaml_node_t *node, uint8_t *code, GError **error)
{
	unsigned mtu = 0;

	if (!topo_yaml_number(yaml, node, "mtu", MIN_MTU, MAX_MTU, &mtu, error))
		return false;
	if (mtu & (mtu - 1))
		return topo_fail(error, "mtu is 256, 512, 1024, 2048 or 4096, not %u", mtu);
	*code = (uint8_t)(mtu ? g_bit_storage(mtu / MIN_MTU) : 0);
	return true;
}

static bool read_rate(struct topo_yaml *yaml, const yaml_node_t *node, uint8_t *code,
		      GError **error)
{
	const char *text = NULL;

	if (!topo_yaml_text(yaml, node, "a rate such as 100G", &text, error))
		return false;
	for (unsigned i = 0; text && topo_yaml_rates[i]; i++) {
		if (topo_same_name(text, topo_yaml_rates[i])) {
			*code = (uint8_t)(TOPO_MIN_RATE_CODE + i);
			return true;
		}
	}
	return !text || topo_fail_unknown(error, "rate", text, topo_yaml_rates);
}

bool topo_yaml_group(struct topo_yaml *yaml, const yaml_node_t *const *values,
		     struct topo_group *group, GError **error)
{
	unsigned sl = 0, traffic_class = 0;

	if (!topo_yaml_number(yaml, values[SL], "sl", 0, TOPO_SL_COUNT - 1, &sl, error) ||
	    !topo_yaml_number(yaml, values[TRAFFIC_CLASS], "traffic-class", 0, UINT8_MAX,
			      &traffic_class, error))
		return false;
	group->sl = (uint8_t)sl;
	group->traffic_class = (uint8_t)traffic_class;
	return read_mtu(yaml, values[MTU], &group->mtu_code, error) &&
	       read_rate(yaml, values[RATE], &group->rate_code, error) &&
	       topo_yaml_number(yaml, values[QKEY], "qkey", 0, UINT32_MAX, &group->qkey, error) &&
	       topo_yaml_number(yaml, values[FLOW_LABEL], "flow-label", 0, MAX_FLOW_LABEL,
				&group->flow_label, error);
}

static bool read_entry(struct topo_yaml *yaml, const yaml_node_t *entry, struct topo_group *group,
		       GError **error)
{
	static const char *const keys[] = { "mgid", TOPO_YAML_GROUP_KEYS, NULL };
	const yaml_node_t *values[1 + TOPO_YAML_GROUP_KEY_COUNT] = { 0 };
	const char *mgid = "";

	if (!topo_yaml_fields(yaml, entry, keys, values, error) ||
	    !topo_yaml_text(yaml, values[0], "an MGID", &mgid, error))
		return false;
	if (inet_pton(AF_INET6, mgid, group->mgid) != 1 || group->mgid[0] != 0xff)
		return topo_fail(error, "a group needs an mgid such as 'ff12:401b::1', not '%s'",
				 mgid);
	return topo_yaml_group(yaml, values + 1, group, error);
}

bool topo_yaml_groups(struct topo_yaml *yaml, const yaml_node_t *list, GArray *groups,
		      GError **error)
{
	if (!topo_yaml_expect(yaml, list, YAML_SEQUENCE_NODE,
			      "lines such as \"- mgid: 'ff12:401b::1'\"", error))
		return false;
	for (size_t i = 0; i < topo_yaml_count(list); i++) {
		struct topo_group group = { 0 };

		if (!read_entry(yaml, topo_yaml_value(yaml, list, i), &group, error))
			return false;
		g_array_append_val(groups, group);
	}
	return true;
}
