#include "topo/link_layers.h"

#include "topo/draft.h"
#include "topo/lookup.h"

void topo_set_link_layer(struct topo *topo, enum topo_link_layer layer)
{
	topo->link_layer = layer;
	for (uint32_t node = 0; node < topo->node_count; node++)
		topo->nodes[node].ports[0].link_layer = layer;
}

static enum topo_link_layer layer_of(const struct topo *topo, struct topo_end end)
{
	uint32_t node =
		topo->nodes[end.node].type == TOPO_SWITCH ? end.node : topo_peer(topo, end).node;

	if (node == TOPO_NONE || topo->nodes[node].type != TOPO_SWITCH)
		return topo->link_layer;
	return topo->nodes[node].ports[0].link_layer;
}

/* Only the first cable that changes is told of. */
static void fit_speeds(struct topo *topo)
{
	bool has_warned = false;

	for (uint32_t cable = 0; cable < topo->cable_count; cable++) {
		struct topo_link *link = &topo->cables[cable].link;
		const struct topo_link before = { .speed = link->speed, .width = link->width };

		link->is_ethernet = topo_cable_is_ethernet(topo, cable);
		if (!link->is_ethernet || topo_link_fit_ethernet(link) || has_warned)
			continue;
		has_warned = true;
		topo_add_warning(topo,
				 "Ethernet has no rate like %s, so %s and others like it run at %s",
				 topo_link_name(&before).text,
				 topo_port_name(topo, topo->cables[cable].ends[0]).text,
				 topo_link_name(link).text);
	}
}

static void name_interfaces(const struct topo *topo, struct topo_host *host)
{
	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		struct topo_interface *interface = &host->interfaces[rail];

		g_snprintf(interface->name, sizeof(interface->name), "%s%u",
			   topo_is_ethernet(topo, interface->end) ? "eth" : "ib", rail);
	}
}

static void list_stations(const struct topo *topo, GPtrArray *new, bool *is_taken)
{
	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			struct topo_interface *interface = &host->interfaces[rail];

			if (!topo_is_ethernet(topo, interface->end))
				interface->station = 0;
			else if (!interface->station)
				g_ptr_array_add(new, interface);
			is_taken[interface->station] = true;
		}
	}
}

bool topo_number_stations(struct topo *topo, GError **error)
{
	g_autoptr(GPtrArray) new = g_ptr_array_new();
	g_autofree bool *is_taken = g_new0(bool, TOPO_MAX_LID + 1);
	unsigned done = 0;

	list_stations(topo, new, is_taken);
	for (unsigned station = 1; station <= TOPO_MAX_LID && done < new->len; station++)
		if (!is_taken[station])
			((struct topo_interface *)new->pdata[done++])->station = (uint16_t)station;
	return done == new->len ||
	       topo_fail(error,
			 "more than %d hosts' ports are on Ethernet; make the fabric smaller",
			 TOPO_MAX_LID);
}

bool topo_spread_link_layers(struct topo *topo, GError **error)
{
	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++)
		for (end.port = 1; end.port <= topo->nodes[end.node].port_count; end.port++)
			topo->nodes[end.node].ports[end.port].link_layer = layer_of(topo, end);
	fit_speeds(topo);
	for (uint32_t host = 0; host < topo->host_count; host++)
		name_interfaces(topo, &topo->hosts[host]);
	return topo_number_stations(topo, error);
}

bool topo_use_link_layer(struct topo *topo, enum topo_link_layer layer, GError **error)
{
	topo->overrides_link_layers = true;
	topo_set_link_layer(topo, layer);
	topo_train_links(topo);
	g_array_unref(topo_number_subnets(topo));
	return topo_spread_networks(topo, error) && topo_spread_link_layers(topo, error) &&
	       topo_list_children(topo, error);
}

bool topo_has_link_layer(const struct topo *topo, enum topo_link_layer layer)
{
	for (const struct topo_node *node = topo->nodes; node < topo->nodes + topo->node_count;
	     node++)
		if (node->type == TOPO_SWITCH && node->ports[0].link_layer == layer)
			return true;
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		if (topo_port_at(topo, topo->cables[cable].ends[0])->link_layer == layer)
			return true;
	return false;
}
