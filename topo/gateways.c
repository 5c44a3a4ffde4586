#include "topo/gateways.h"

#include "topo/networks.h"
#include "topo/speeds.h"

static const struct topo_interface *interface_in(const struct topo *topo,
						 const struct topo_host *host,
						 const struct topo_interface *neighbor)
{
	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		const struct topo_interface *own = &host->interfaces[rail];

		if (own->ip_subnet == neighbor->ip_subnet && own->subnet == neighbor->subnet &&
		    topo_port_links(topo, own->end))
			return own;
	}
	return NULL;
}

/* A search outwards from one host. It starts with a route, with no `via`, for each interface. */
struct search {
	const struct topo *topo;
	GArray *routes;
	bool *is_reached; /* by IP subnet */
};

static void reach(struct search *search, struct topo_ip_route route)
{
	if (search->is_reached[route.beyond->ip_subnet] ||
	    !topo_port_links(search->topo, route.beyond->end))
		return;
	search->is_reached[route.beyond->ip_subnet] = true;
	g_array_append_val(search->routes, route);
}

static void cross(struct search *search, struct topo_ip_route route,
		  const struct topo_host *gateway)
{
	const struct topo_interface *near = interface_in(search->topo, gateway, route.beyond);

	for (unsigned rail = 0; near && rail < gateway->interface_count; rail++)
		reach(search, (struct topo_ip_route){ route.out, route.via ?: near,
						      &gateway->interfaces[rail] });
}

GArray *topo_ip_routes_from(const struct topo *topo, const struct topo_interface *interfaces,
			    unsigned count)
{
	g_autofree bool *is_reached = g_new0(bool, topo->ip_subnet_count + 1);
	GArray *routes = g_array_new(false, false, sizeof(struct topo_ip_route));
	struct search search = { topo, routes, is_reached };

	for (unsigned rail = 0; topo->networks->len && rail < count; rail++)
		reach(&search, (struct topo_ip_route){ .out = &interfaces[rail],
						       .beyond = &interfaces[rail] });

	unsigned direct = routes->len;

	for (unsigned i = 0; i < routes->len; i++)
		for (uint32_t other = 0; other < topo->host_count; other++)
			if (topo->hosts[other].is_gateway)
				cross(&search, g_array_index(routes, struct topo_ip_route, i),
				      &topo->hosts[other]);
	return g_array_remove_range(routes, 0, direct);
}

GArray *topo_ip_routes(const struct topo *topo, uint32_t host)
{
	return topo_ip_routes_from(topo, topo->hosts[host].interfaces,
				   topo->hosts[host].interface_count);
}

static bool next_leg(const struct topo *topo, uint32_t host, const struct topo_interface *goal,
		     struct topo_leg *leg)
{
	const struct topo_interface *direct = interface_in(topo, &topo->hosts[host], goal);
	g_autoptr(GArray) routes = topo_ip_routes(topo, host);

	if (direct) {
		*leg = (struct topo_leg){ direct->end, goal->end };
		return true;
	}
	for (unsigned i = 0; i < routes->len; i++) {
		struct topo_ip_route route = g_array_index(routes, struct topo_ip_route, i);

		if (route.beyond->ip_subnet == goal->ip_subnet) {
			*leg = (struct topo_leg){ route.out->end, route.via->end };
			return true;
		}
	}
	return false;
}

/* A host takes a packet for any of its addresses, on whichever interface it comes. */
GArray *topo_ip_path(const struct topo *topo, struct topo_end from, struct topo_end to)
{
	const struct topo_interface *goal = topo_interface_at(topo, to);
	GArray *legs = g_array_new(false, false, sizeof(struct topo_leg));
	struct topo_leg leg;

	if (!topo->networks->len || !goal || !topo_interface_at(topo, from) ||
	    topo_port_at(topo, from)->subnet == goal->subnet)
		return legs;
	for (uint32_t host = topo->nodes[from.node].host; host != topo->nodes[to.node].host;
	     host = topo->nodes[leg.to.node].host) {
		if (legs->len > topo->ip_subnet_count || !next_leg(topo, host, goal, &leg))
			return g_array_set_size(legs, 0);
		g_array_append_val(legs, leg);
	}
	return legs;
}

unsigned topo_count_networks(const struct topo *topo, const struct topo_host *host)
{
	g_autoptr(GHashTable) networks = g_hash_table_new(NULL, NULL);

	for (unsigned rail = 0; rail < host->interface_count; rail++)
		if (topo_port_links(topo, host->interfaces[rail].end))
			g_hash_table_add(networks,
					 (void *)topo_network_at(topo, host->interfaces[rail].end));
	return g_hash_table_size(networks);
}
