#include "control/supervisor/gateways.h"

#include "control/assembly/networks.h"
#include "control/supervisor/ports.h"
#include "topo/gateways.h"
#include "vm/netns/routing.h"

static struct netns_route route_spec(struct topo_ip_route route)
{
	const struct topo_interface *beyond = route.beyond;
	struct netns_route spec = {
		.interface = route.out->rail,
		.ipv4.s_addr = htobe32(beyond->ipv4 & ~(UINT32_MAX >> beyond->ipv4_prefix)),
		.ipv4_gateway.s_addr = htobe32(route.via->ipv4),
		.ipv4_prefix_bits = beyond->ipv4_prefix,
		.ipv6_prefix_bits = beyond->ipv6_prefix,
	};

	memcpy(&spec.ipv6, beyond->ipv6, beyond->ipv6_prefix / 8);
	memcpy(&spec.ipv6_gateway, route.via->ipv6, sizeof(spec.ipv6_gateway));
	return spec;
}

bool gateways_route_host(const struct fabric *fabric, uint32_t host, GError **error)
{
	const struct topo_host *plan = &fabric->topo->hosts[host];
	g_autoptr(GArray) routes = topo_ip_routes(fabric->topo, host);
	g_autofree struct netns_route *specs = g_new(struct netns_route, routes->len);
	const struct netns_routing routing = { plan->is_gateway, specs, routes->len };

	for (unsigned i = 0; i < routes->len; i++)
		specs[i] = route_spec(g_array_index(routes, struct topo_ip_route, i));
	if (netns_route_host(hosts_namespaces(fabric, host), &routing, error))
		return true;
	g_prefix_error(error, "%s: ", plan->name);
	return false;
}

bool gateways_route_all(const struct fabric *fabric, GError **error)
{
	for (uint32_t host = 0; !fabric->options.no_netns && host < fabric->topo->host_count;
	     host++)
		if ((!fabric->options.lazy || fabric->is_awake[host]) &&
		    !gateways_route_host(fabric, host, error))
			return false;
	return true;
}

json_t *gateways_describe_routes(const struct topo *topo, const struct topo_interface *interface)
{
	g_autoptr(GArray) routes = topo_ip_routes(topo, topo->nodes[interface->end.node].host);
	json_t *rows = json_array();

	for (unsigned i = 0; i < routes->len; i++) {
		struct topo_ip_route route = g_array_index(routes, struct topo_ip_route, i);

		if (route.out != interface)
			continue;

		g_autofree char *ipv4 = assembly_ip_subnet(route.beyond, AF_INET);
		g_autofree char *ipv6 = assembly_ip_subnet(route.beyond, AF_INET6);
		const struct address_texts via = interface_addresses(route.via);

		json_array_append_new(rows, json_pack("[ss]", ipv4, via.ipv4));
		json_array_append_new(rows, json_pack("[ss]", ipv6, via.ipv6));
	}
	return rows;
}
