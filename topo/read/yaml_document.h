/*
 * Checked access to a YAML document, and the sections of ours. Every call moves the builder's
 * place to the node that it looks at. A NULL node is one that the file left out. Private to topo/.
 */
#pragma once

#include <yaml.h>

#include "topo/draft.h"

struct topo_yaml {
	struct topo_builder *builder;
	const char *path;
	yaml_document_t document;
};

/* On success the caller owes yaml_document_delete(). */
bool topo_yaml_parse(struct topo_yaml *yaml, const char *text, GError **error);

void topo_yaml_visit(struct topo_yaml *yaml, const yaml_node_t *node);

/* Accepts a node of `type`, or an empty one. `wanted` ends the sentence "expected...". */
bool topo_yaml_expect(struct topo_yaml *yaml, const yaml_node_t *node, yaml_node_type_t type,
		      const char *wanted, GError **error);

/* The entries of a list or mapping; anything else has none. */
size_t topo_yaml_count(const yaml_node_t *node);
const yaml_node_t *topo_yaml_key(struct topo_yaml *yaml, const yaml_node_t *mapping, size_t index);
const yaml_node_t *topo_yaml_value(struct topo_yaml *yaml, const yaml_node_t *node, size_t index);

/* Sets `values[i]`, which starts NULL, for each of the NULL-ended `keys`; refuses any other key. */
bool topo_yaml_fields(struct topo_yaml *yaml, const yaml_node_t *mapping, const char *const *keys,
		      const yaml_node_t **values, GError **error);

/* These leave their result alone when `node` is NULL. `what` names the value in messages. */
bool topo_yaml_text(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		    const char **text, GError **error);
bool topo_yaml_number(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		      unsigned min, unsigned max, unsigned *number, GError **error);
bool topo_yaml_truth(struct topo_yaml *yaml, const yaml_node_t *node, bool *truth, GError **error);

/* Replaces `*bytes` by plain text, or by that of {escaped: TEXT}, where \xNN is any byte. */
bool topo_yaml_bytes(struct topo_yaml *yaml, const yaml_node_t *node, const char *what,
		     char **bytes, GError **error);

/* The names in a list such as h[1-16], or NULL. */
GPtrArray *topo_yaml_names(struct topo_yaml *yaml, const yaml_node_t *node, GError **error);

/* Calls `take` for each name in one such list, or in a YAML list of them. */
typedef bool topo_yaml_take_fn(struct topo_yaml *yaml, const char *name, void *context,
			       GError **error);
bool topo_yaml_each_name(struct topo_yaml *yaml, const yaml_node_t *node, topo_yaml_take_fn *take,
			 void *context, GError **error);

/* yaml_reader.c */
bool topo_yaml_from(struct topo_yaml *yaml, const yaml_node_t *node, GError **error);
bool topo_yaml_sm(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);

/* yaml_subnets.c. The first makes nodes, and the second reads `contains` once all are there. */
bool topo_yaml_subnets(struct topo_yaml *yaml, const yaml_node_t *section, struct topo_link link,
		       GError **error);
bool topo_yaml_subnet_members(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);
bool topo_yaml_gateways(struct topo_yaml *yaml, const yaml_node_t *node, GError **error);

/* yaml_nodes.c */
bool topo_yaml_speeds(struct topo_yaml *yaml, const yaml_node_t *node, uint16_t *speeds,
		      GError **error);
bool topo_yaml_switches(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);
bool topo_yaml_hosts(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);
/* Routers, or adapters that belong to no host. */
bool topo_yaml_end_nodes(struct topo_yaml *yaml, const yaml_node_t *section,
			 enum topo_node_type type, GError **error);

/* yaml_links.c. The width comes first, since a rate means a speed only at a given width. */
#define TOPO_YAML_LINK_KEYS "width", "speed", "mtu", "length"
enum {
	TOPO_YAML_LINK_KEY_COUNT = 4
};

/* Changes `link` by the `values` of TOPO_YAML_LINK_KEYS. */
bool topo_yaml_link(struct topo_yaml *yaml, const yaml_node_t *const *values,
		    struct topo_link *link, GError **error);
bool topo_yaml_links(struct topo_yaml *yaml, const yaml_node_t *section, struct topo_link link,
		     GError **error);

/* yaml_policy.c */
bool topo_yaml_standbys(struct topo_yaml *yaml, const yaml_node_t *node, GError **error);
bool topo_yaml_partitions(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);

/* yaml_groups.c */
#define TOPO_YAML_GROUP_KEYS "mtu", "rate", "sl", "qkey", "traffic-class", "flow-label"
enum {
	TOPO_YAML_GROUP_KEY_COUNT = 6
};

/* Changes `group` by the `values` of TOPO_YAML_GROUP_KEYS. */
bool topo_yaml_group(struct topo_yaml *yaml, const yaml_node_t *const *values,
		     struct topo_group *group, GError **error);
/* Appends a struct topo_group for each entry of `list`. */
bool topo_yaml_groups(struct topo_yaml *yaml, const yaml_node_t *list, GArray *groups,
		      GError **error);

/* yaml_ethernet.c. The default is also for the switches that `from` has brought in. */
bool topo_yaml_link_layer(struct topo_yaml *yaml, const yaml_node_t *node,
			  enum topo_link_layer *layer, GError **error);
bool topo_yaml_default_link_layer(struct topo_yaml *yaml, const yaml_node_t *node, GError **error);
bool topo_yaml_ethernet(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);

/* yaml_qos.c */
bool topo_yaml_qos(struct topo_yaml *yaml, const yaml_node_t *section, GError **error);
