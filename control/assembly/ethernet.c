#include "control/assembly/ethernet.h"

#include "dataplane/ethernet/dcqcn.h"
#include "dataplane/ethernet/port.h"
#include "dataplane/ethernet/router.h"
#include "dataplane/ipoib/address.h"
#include "dataplane/wire/gid_ip.h"
#include "topo/gateways.h"

/* Of either link layer's interface, in the form that its GID has on Ethernet. */
static struct in6_addr mapped_ipv4(const struct topo_interface *interface)
{
	return ip_map_ipv4(htobe32(interface->ipv4));
}

/* A switch has one MAC for all its ports, as routers do. */
static struct mac mac_at(const struct topo *topo, struct topo_end end)
{
	return ipoib_mac_for_guid(end.node == TOPO_NONE ? 0 : topo_port_at(topo, end)->guid);
}

/* Soft-RoCE makes its first GID from the MAC (RFC 4291, appendix A), whatever its interface has. */
static struct in6_addr link_local_for_mac(struct mac mac)
{
	const uint8_t *bytes = mac.bytes;

	return (struct in6_addr){ .s6_addr = { 0xfe, 0x80, [8] = bytes[0] ^ 2, bytes[1], bytes[2],
					       0xff, 0xfe, bytes[3], bytes[4], bytes[5] } };
}

static void list_gids(union ib_gid *gids, const struct topo *topo,
		      const struct topo_interface *interface)
{
	gids[ETHERNET_GID_LINK_LOCAL] =
		gid_of_ip(ipoib_link_local_for_guid(topo_port_at(topo, interface->end)->guid));
	gids[ETHERNET_GID_IPV4] = gid_of_ip(mapped_ipv4(interface));
	memcpy(&gids[ETHERNET_GID_IPV6], interface->ipv6, sizeof(*gids));
}

static void add_station(struct directory *directory, const struct topo *topo,
			const struct topo_interface *interface)
{
	union ib_gid gids[ETHERNET_GIDS];

	list_gids(gids, topo, interface);
	directory_add(directory, interface->station, mapped_ipv4(interface));
	for (enum ethernet_gid index = 0; index < ETHERNET_GIDS; index++)
		directory_add(directory, interface->station, ip_of_gid(gids[index]));
	directory_add(directory, interface->station,
		      link_local_for_mac(mac_at(topo, interface->end)));
}

/* The switches get the routes that a host with only this interface would have. */
static void add_routes(struct directory *directory, const struct topo *topo,
		       const struct topo_interface *interface)
{
	g_autoptr(GArray) routes = topo_ip_routes_from(topo, interface, 1);

	for (unsigned i = 0; i < routes->len; i++) {
		const struct topo_ip_route *route = &g_array_index(routes, struct topo_ip_route, i);
		struct directory_route entry = { interface->subnet, mapped_ipv4(route->beyond),
						 IP_MAPPED_PREFIX_BITS + route->beyond->ipv4_prefix,
						 route->via->station };

		if (route->beyond->subnet == interface->subnet)
			continue;
		directory_add_route(directory, entry);
		memcpy(&entry.prefix, route->beyond->ipv6, sizeof(entry.prefix));
		entry.prefix_bits = route->beyond->ipv6_prefix;
		directory_add_route(directory, entry);
	}
}

static void add_host(struct directory *directory, const struct topo *topo,
		     const struct topo_host *host)
{
	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		if (!host->interfaces[rail].station)
			continue;
		add_station(directory, topo, &host->interfaces[rail]);
		if (host->is_gateway)
			add_routes(directory, topo, &host->interfaces[rail]);
	}
}

static struct directory *make_directory(const struct topo *topo)
{
	struct directory *directory = directory_new();

	for (uint32_t host = 0; host < topo->host_count; host++)
		add_host(directory, topo, &topo->hosts[host]);
	return directory;
}

static struct ethernet_rules rules_of(const struct topo_ethernet *settings)
{
	return (struct ethernet_rules){
		.has_pfc = topo_ethernet_value(settings, TOPO_PFC),
		.has_ecn = topo_ethernet_value(settings, TOPO_ECN),
		.has_dcqcn = topo_ethernet_value(settings, TOPO_DCQCN),
		.pfc_threshold = topo_ethernet_value(settings, TOPO_PFC_THRESHOLD),
		.headroom = topo_ethernet_has(settings, TOPO_HEADROOM)
				    ? topo_ethernet_value(settings, TOPO_HEADROOM)
				    : ETHERNET_HEADROOM_AUTOMATIC,
		.queue_limit = topo_ethernet_value(settings, TOPO_QUEUE_LIMIT),
		.ecn_min = topo_ethernet_value(settings, TOPO_ECN_MIN),
		.ecn_max = topo_ethernet_value(settings, TOPO_ECN_MAX),
		.ecn_percent = topo_ethernet_value(settings, TOPO_ECN_PROBABILITY),
	};
}

static void set_up_port(struct port *port, const struct topo *topo, struct topo_end end,
			struct ethernet_setup setup)
{
	const struct topo_interface *interface = topo_interface_at(topo, end);

	setup.subnet = topo_port_at(topo, end)->subnet;
	setup.mac = mac_at(topo, end);
	setup.peer_mac = mac_at(topo, topo_peer(topo, end));
	if (interface) {
		setup.station = interface->station;
		list_gids(setup.gids, topo, interface);
	}
	ethernet_port_set_up(port, &setup);
	if (port->node->type == NODE_ADAPTER && setup.rules.has_dcqcn)
		dcqcn_enable(port);
}

void assembly_ethernet_set_up(const struct topo *topo, struct node *const *nodes)
{
	g_autoptr(directory_t) directory = make_directory(topo);
	const struct ethernet_setup setup = { rules_of(&topo->ethernet), .directory = directory };

	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++) {
		struct node *node = nodes[end.node];

		for (end.port = 1; node && end.port <= node->identity.port_count; end.port++)
			if (topo_is_ethernet(topo, end))
				set_up_port(&node->ports[end.port], topo, end, setup);
		if (node && topo_switch_is_ethernet(&topo->nodes[end.node]) &&
		    !switch_of(node)->router)
			router_install(switch_of(node), ecmp_table_new());
	}
}
