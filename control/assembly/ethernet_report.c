#include "control/assembly/ethernet_report.h"

#include "topo/link_layers.h"

static json_t *describe_setting(const struct topo_ethernet *settings, enum topo_ethernet_key key)
{
	unsigned value = topo_ethernet_value(settings, key);

	if (key == TOPO_PFC || key == TOPO_ECN || key == TOPO_DCQCN)
		return json_boolean(value);
	if (key == TOPO_HEADROOM && !topo_ethernet_has(settings, key))
		return json_null();
	return key == TOPO_ECN_PROBABILITY ? json_real(value / 100.0) : json_integer(value);
}

static json_t *describe_settings(const struct topo_ethernet *settings)
{
	json_t *object = json_object();

	for (enum topo_ethernet_key key = 0; key < TOPO_ETHERNET_KEYS; key++) {
		g_autofree char *name = g_strdelimit(g_strdup(topo_ethernet_keys[key]), "-", '_');

		json_object_set_new(object, name, describe_setting(settings, key));
	}
	return object;
}

void assembly_report_link_layer(json_t *report, const struct topo *topo)
{
	bool has_ethernet = topo_has_link_layer(topo, TOPO_ETHERNET);
	bool is_mixed = has_ethernet && topo_has_link_layer(topo, TOPO_INFINIBAND);

	json_object_set_new(report, "link_layer",
			    json_string(is_mixed ? "mixed" : topo_link_layer_names[has_ethernet]));
	if (has_ethernet)
		json_object_set_new(report, "ethernet", describe_settings(&topo->ethernet));
	if (has_ethernet && !is_mixed)
		json_object_set_new(report, "routing", json_string("ecmp"));
}
