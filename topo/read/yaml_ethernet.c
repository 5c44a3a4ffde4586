/* The key `link-layer`, and the section `ethernet`. */
#include "topo/read/yaml_document.h"

bool topo_yaml_link_layer(struct topo_yaml *yaml, const yaml_node_t *node,
			  enum topo_link_layer *layer, GError **error)
{
	const char *text = NULL;

	return topo_yaml_text(yaml, node, "infiniband or ethernet", &text, error) &&
	       (!text || topo_parse_link_layer(text, layer, error));
}

bool topo_yaml_default_link_layer(struct topo_yaml *yaml, const yaml_node_t *node, GError **error)
{
	struct topo *topo = yaml->builder->topo;

	if (!topo_yaml_link_layer(yaml, node, &topo->link_layer, error))
		return false;
	if (node)
		topo_set_link_layer(topo, topo->link_layer);
	return true;
}

bool topo_yaml_ethernet(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	struct topo_ethernet *settings = &yaml->builder->topo->ethernet;
	const yaml_node_t *values[TOPO_ETHERNET_KEYS] = { 0 };

	if (!topo_yaml_fields(yaml, section, topo_ethernet_keys, values, error))
		return false;
	for (enum topo_ethernet_key key = 0; key < TOPO_ETHERNET_KEYS; key++) {
		const char *text = NULL;

		if (!topo_yaml_text(yaml, values[key], "one value", &text, error) ||
		    (text && !topo_ethernet_set(settings, key, text, error)))
			return false;
	}
	return topo_ethernet_check(settings, error);
}
