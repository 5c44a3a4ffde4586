#include "control/assembly/networks.h"

#include <arpa/inet.h>
#include <string.h>

#include "topo/networks.h"
#include "topo/speeds.h"

char *assembly_ip_subnet(const struct topo_interface *interface, int family)
{
	uint32_t ipv4 = htonl(interface->ipv4 & ~(UINT32_MAX >> interface->ipv4_prefix));
	char text[INET6_ADDRSTRLEN];
	struct in6_addr ipv6 = { 0 };

	memcpy(&ipv6, interface->ipv6, interface->ipv6_prefix / 8);
	inet_ntop(family, family == AF_INET ? (void *)&ipv4 : &ipv6, text, sizeof(text));
	return g_strdup_printf("%s/%u", text,
			       family == AF_INET ? interface->ipv4_prefix : interface->ipv6_prefix);
}

static void list_subnet(json_t *list, const struct topo_interface *interface, int family)
{
	g_autofree char *text = assembly_ip_subnet(interface, family);

	json_array_append_new(list, json_string(text));
}

/* Each host's interfaces meet the network's IP subnets in order. Returns whether it has any. */
static bool add_host(json_t *row, const struct topo *topo, const struct topo_host *host,
		     const struct topo_network *network)
{
	json_t *ipv4 = json_object_get(row, "ipv4"), *ipv6 = json_object_get(row, "ipv6");
	bool is_member = false;

	for (const struct topo_interface *interface = host->interfaces;
	     interface < host->interfaces + host->interface_count; interface++) {
		const struct topo_port *port = topo_port_at(topo, interface->end);

		is_member |= port->network == network;
		if (port->network != network ||
		    interface->ip_subnet != network->first_ip_subnet + json_array_size(ipv4))
			continue;
		list_subnet(ipv4, interface, AF_INET);
		list_subnet(ipv6, interface, AF_INET6);
		json_object_set_new(row, "link_layer",
				    json_string(topo_link_layer_names[port->link_layer]));
	}
	return is_member;
}

static json_t *describe_network(const struct topo *topo, const struct topo_network *network)
{
	json_t *row = json_pack("{ss ss s[] s[]}", "subnet", network->name, "link_layer",
				topo_link_layer_names[topo->link_layer], "ipv4", "ipv6");
	unsigned switches = 0, hosts = 0;

	for (const struct topo_node *node = topo->nodes; node < topo->nodes + topo->node_count;
	     node++) {
		if (node->type != TOPO_SWITCH || node->ports[0].network != network)
			continue;
		switches++;
		json_object_set_new(row, "link_layer",
				    json_string(topo_link_layer_names[node->ports[0].link_layer]));
	}
	for (uint32_t host = 0; host < topo->host_count; host++)
		hosts += add_host(row, topo, &topo->hosts[host], network);
	json_object_update_new(row, json_pack("{si si}", "switches", switches, "hosts", hosts));
	return row;
}

static json_t *describe_gateway(const struct topo *topo, const struct topo_host *host)
{
	json_t *names = json_array();

	for (unsigned i = 0; i < topo->networks->len; i++) {
		const struct topo_network *network = topo->networks->pdata[i];
		bool joins = false;

		for (unsigned rail = 0; rail < host->interface_count; rail++)
			joins |= topo_network_at(topo, host->interfaces[rail].end) == network &&
				 topo_port_links(topo, host->interfaces[rail].end);
		if (joins)
			json_array_append_new(names, json_string(network->name));
	}
	return json_pack("{ss so}", "gateway", host->name, "subnets", names);
}

void assembly_describe_networks(const struct topo *topo, json_t *report)
{
	json_t *networks = json_array(), *gateways = json_array();

	for (unsigned i = 0; i < topo->networks->len; i++)
		json_array_append_new(networks, describe_network(topo, topo->networks->pdata[i]));
	for (uint32_t host = 0; host < topo->host_count; host++)
		if (topo->hosts[host].is_gateway)
			json_array_append_new(gateways, describe_gateway(topo, &topo->hosts[host]));
	json_object_set_new(report, "by_subnet", networks);
	json_object_set_new(report, "gateways", gateways);
}
