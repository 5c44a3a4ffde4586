/* The sections that declare nodes: `switches`, `hosts`, `routers` and `aggregation-nodes`. */
#include <string.h>

#include "topo/number.h"
#include "topo/read/yaml_document.h"
#include "topo/read/yaml_words.h"
#include "topo/speeds.h"

enum {
	NODE_DESCRIPTION_SIZE = 64,
	MAX_VENDOR_ID = 0xffffff,
};

/*
 * What every node takes. A host takes the same for its adapters, and
 * `adapters`; a switch, `link-layer`.
 */
#define NODE_KEYS \
	"ports", "guid", "port-guid", "lid", "lmc", "system-guid", "vendor-id", "device-id", \
		"description", "speeds"
enum {
	PORTS,
	GUID,
	PORT_GUID,
	LID,
	LMC,
	SYSTEM_GUID,
	VENDOR_ID,
	DEVICE_ID,
	DESCRIPTION,
	SPEEDS,
	ADAPTERS,
	LINK_LAYER = ADAPTERS,
	KEY_COUNT,
};

static const char *const node_keys[] = { NODE_KEYS, NULL };
static const char *const switch_keys[] = { NODE_KEYS, "link-layer", NULL };
static const char *const host_keys[] = { NODE_KEYS, "adapters", NULL };

static bool is_list(const yaml_node_t *node)
{
	return node && node->type == YAML_SEQUENCE_NODE;
}

/* `ports` and `adapters` are each a number, or a list with an entry for each. */
static bool read_count(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		       unsigned max, unsigned *count, GError **error)
{
	if (!is_list(node))
		return topo_yaml_number(yaml, node, what, 1, max, count, error);
	topo_yaml_visit(yaml, node);
	*count = (unsigned)topo_yaml_count(node);
	if (*count < 1 || *count > max)
		return topo_fail(error, "%s has %u entries; list 1 to %u", what, *count, max);
	return true;
}

static bool read_guid(struct topo_yaml *yaml, const yaml_node_t *node, uint64_t *guid,
		      GError **error)
{
	const char *text = NULL;

	if (!topo_yaml_text(yaml, node, "a GUID", &text, error) ||
	    (text && !topo_parse_guid(text, guid, error)))
		return false;
	return !text || *guid || topo_fail(error, "0 is not a GUID; leave it out to have one made");
}

static bool read_lid(struct topo_yaml *yaml, const yaml_node_t *lid_node,
		     const yaml_node_t *lmc_node, struct topo_port *port, GError **error)
{
	unsigned lid = port->lid, lmc = port->lmc;

	if (!topo_yaml_number(yaml, lid_node, "lid", 1, TOPO_MAX_LID, &lid, error) ||
	    !topo_yaml_number(yaml, lmc_node, "lmc", 0, TOPO_MAX_LMC, &lmc, error))
		return false;
	if (lmc && !lid)
		return topo_fail(error, "lmc needs a lid to count from; add one");
	port->lid = (uint16_t)lid;
	port->lmc = (uint8_t)lmc;
	return true;
}

static bool read_port(struct topo_yaml *yaml, const yaml_node_t *entry, struct topo_port *port,
		      GError **error)
{
	static const char *const keys[] = { "guid", "lid", "lmc", NULL };
	const yaml_node_t *values[3] = { 0 };

	return topo_yaml_fields(yaml, entry, keys, values, error) &&
	       read_guid(yaml, values[0], &port->guid, error) &&
	       read_lid(yaml, values[1], values[2], port, error);
}

static bool read_ports(struct topo_yaml *yaml, const yaml_node_t *const *values,
		       struct topo_node *node, GError **error)
{
	struct topo_port *first = &node->ports[node->type == TOPO_SWITCH ? 0 : 1];

	if (!is_list(values[PORTS]))
		return read_guid(yaml, values[PORT_GUID], &first->guid, error) &&
		       read_lid(yaml, values[LID], values[LMC], first, error);
	topo_yaml_visit(yaml, values[PORTS]);
	if (values[PORT_GUID])
		return topo_fail(error,
				 "port-guid stands beside a list of ports; move it in, as 'guid'");
	if (values[LID] || values[LMC])
		return topo_fail(error,
				 "lid and lmc stand beside a list of ports; move them into it");
	for (unsigned i = 0; i < node->port_count; i++)
		if (!read_port(yaml, topo_yaml_value(yaml, values[PORTS], i), &node->ports[i + 1],
			       error))
			return false;
	return true;
}

static bool read_description(struct topo_yaml *yaml, const yaml_node_t *value,
			     struct topo_node *node, GError **error)
{
	if (!topo_yaml_bytes(yaml, value, "a description", &node->description, error))
		return false;
	if (value && strlen(node->description) > NODE_DESCRIPTION_SIZE)
		topo_warn(yaml->builder, yaml->builder->place,
			  "the description of %s has %zu bytes; the fabric shows the first %d",
			  node->name, strlen(node->description), NODE_DESCRIPTION_SIZE);
	return true;
}

static bool add_speed(struct topo_yaml *yaml, const char *name, void *speeds, GError **error)
{
	return topo_speeds_add(speeds, name, error);
}

bool topo_yaml_speeds(struct topo_yaml *yaml, const yaml_node_t *node, uint16_t *speeds,
		      GError **error)
{
	if (is_list(node) && !topo_yaml_count(node)) {
		topo_yaml_visit(yaml, node);
		return topo_fail(error, "'speeds' is empty; list some, as in [HDR, NDR]");
	}
	return topo_yaml_each_name(yaml, node, add_speed, speeds, error);
}

static bool read_node(struct topo_yaml *yaml, const yaml_node_t *const *values, uint32_t index,
		      GError **error)
{
	struct topo_node *node = &yaml->builder->topo->nodes[index];
	unsigned vendor_id = 0, device_id = 0;

	if (!topo_yaml_number(yaml, values[VENDOR_ID], "vendor-id", 0, MAX_VENDOR_ID, &vendor_id,
			      error) ||
	    !topo_yaml_number(yaml, values[DEVICE_ID], "device-id", 0, UINT16_MAX, &device_id,
			      error))
		return false;
	node->vendor_id = vendor_id;
	node->device_id = (uint16_t)device_id;
	return read_guid(yaml, values[GUID], &node->guid, error) &&
	       read_guid(yaml, values[SYSTEM_GUID], &node->system_guid, error) &&
	       topo_yaml_speeds(yaml, values[SPEEDS], &node->speeds, error) &&
	       read_description(yaml, values[DESCRIPTION], node, error) &&
	       read_ports(yaml, values, node, error);
}

/* One name of an entry in a section. */
struct declaration {
	enum topo_node_type type;
	const char *name;
	const yaml_node_t *key;
	const yaml_node_t *settings;
};

/* One that belongs to no host. */
static bool declare_node(struct topo_yaml *yaml, const struct declaration *declaration,
			 GError **error)
{
	const yaml_node_t *values[KEY_COUNT] = { 0 };
	bool is_switch = declaration->type == TOPO_SWITCH;
	unsigned ports = is_switch ? TOPO_DEFAULT_SWITCH_PORTS : 1;
	enum topo_link_layer layer = yaml->builder->topo->link_layer;
	uint32_t node;

	if (!topo_yaml_fields(yaml, declaration->settings, is_switch ? switch_keys : node_keys,
			      values, error) ||
	    !topo_yaml_link_layer(yaml, values[LINK_LAYER], &layer, error) ||
	    !(is_switch ? topo_yaml_number(yaml, values[PORTS], "ports", 1, TOPO_MAX_PORTS, &ports,
					   error)
			: read_count(yaml, values[PORTS], "ports", TOPO_MAX_PORTS, &ports, error)))
		return false;
	topo_yaml_visit(yaml, declaration->key);
	node = topo_add_node(yaml->builder, declaration->type, declaration->name, ports, error);
	if (node == TOPO_NONE)
		return false;
	yaml->builder->topo->nodes[node].ports[0].link_layer = layer;
	return read_node(yaml, values, node, error);
}

/* An entry in a list of adapters falls back on the settings of its host. */
static bool declare_adapter(struct topo_yaml *yaml, const struct declaration *declaration,
			    const yaml_node_t *const *shared, unsigned index, GError **error)
{
	const yaml_node_t *values[KEY_COUNT] = { 0 };
	unsigned ports = 1;
	uint32_t node;

	if (is_list(shared[ADAPTERS]) &&
	    !topo_yaml_fields(yaml, topo_yaml_value(yaml, shared[ADAPTERS], index), node_keys,
			      values, error))
		return false;
	for (unsigned key = 0; key < ADAPTERS; key++)
		values[key] = values[key] ? values[key] : shared[key];
	if (!read_count(yaml, values[PORTS], "ports", TOPO_MAX_PORTS, &ports, error))
		return false;
	topo_yaml_visit(yaml, declaration->key);
	node = index ? topo_add_adapter(yaml->builder, declaration->name, ports, error)
		     : topo_add_host(yaml->builder, declaration->name, ports, error);
	return node != TOPO_NONE && read_node(yaml, values, node, error);
}

static bool declare_host(struct topo_yaml *yaml, const struct declaration *declaration,
			 GError **error)
{
	const yaml_node_t *values[KEY_COUNT] = { 0 };
	unsigned adapters = 1;

	if (!topo_yaml_fields(yaml, declaration->settings, host_keys, values, error) ||
	    !read_count(yaml, values[ADAPTERS], "adapters", TOPO_MAX_ADAPTERS, &adapters, error))
		return false;
	for (unsigned i = 0; i < adapters; i++)
		if (!declare_adapter(yaml, declaration, values, i, error))
			return false;
	return true;
}

typedef bool declare_fn(struct topo_yaml *yaml, const struct declaration *declaration,
			GError **error);

static bool declare_entry(struct topo_yaml *yaml, struct declaration declaration,
			  declare_fn *declare, GError **error)
{
	g_autoptr(GPtrArray) names = topo_yaml_names(yaml, declaration.key, error);

	for (unsigned i = 0; names && i < names->len; i++) {
		declaration.name = names->pdata[i];
		if (!declare(yaml, &declaration, error))
			return false;
	}
	return names != NULL;
}

static bool declare_section(struct topo_yaml *yaml, const yaml_node_t *section,
			    enum topo_node_type type, declare_fn *declare, GError **error)
{
	for (size_t i = 0; i < topo_yaml_count(section); i++) {
		struct declaration declaration = {
			.type = type,
			.key = topo_yaml_key(yaml, section, i),
			.settings = topo_yaml_value(yaml, section, i),
		};

		if (!declare_entry(yaml, declaration, declare, error))
			return false;
	}
	return true;
}

bool topo_yaml_switches(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	return topo_yaml_expect(yaml, section, YAML_MAPPING_NODE,
				"indented lines such as 'leaf[1-4]: {ports: 8}'", error) &&
	       declare_section(yaml, section, TOPO_SWITCH, declare_node, error);
}

bool topo_yaml_hosts(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	return topo_yaml_expect(yaml, section, YAML_MAPPING_NODE,
				"indented lines such as 'h[1-16]:'", error) &&
	       declare_section(yaml, section, TOPO_ADAPTER, declare_host, error);
}

bool topo_yaml_end_nodes(struct topo_yaml *yaml, const yaml_node_t *section,
			 enum topo_node_type type, GError **error)
{
	return topo_yaml_expect(yaml, section, YAML_MAPPING_NODE,
				"indented lines such as 'node1: {ports: 2}'", error) &&
	       declare_section(yaml, section, type, declare_node, error);
}
