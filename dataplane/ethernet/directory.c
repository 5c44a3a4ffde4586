#include "dataplane/ethernet/directory.h"

#include "dataplane/wire/ip.h"

struct directory {
	GHashTable *stations; /* by address */
	GPtrArray *addresses; /* by station: keys of that table */
	GArray *routes;
};

static unsigned hash_address(const void *key)
{
	const struct in6_addr *address = key;

	return be32toh(address->s6_addr32[2] ^ address->s6_addr32[3]) ^ address->s6_addr32[1];
}

static int addresses_equal(const void *a, const void *b)
{
	return IN6_ARE_ADDR_EQUAL(a, b);
}

struct directory *directory_new(void)
{
	struct directory *directory = g_rc_box_new(struct directory);

	directory->stations = g_hash_table_new_full(hash_address, addresses_equal, g_free, NULL);
	directory->addresses = g_ptr_array_new();
	directory->routes = g_array_new(false, false, sizeof(struct directory_route));
	return directory;
}

struct directory *directory_ref(struct directory *directory)
{
	return g_rc_box_acquire(directory);
}

static void clear(void *data)
{
	struct directory *directory = data;

	g_array_unref(directory->routes);
	g_ptr_array_unref(directory->addresses);
	g_hash_table_unref(directory->stations);
}

void directory_unref(struct directory *directory)
{
	if (directory)
		g_rc_box_release_full(directory, clear);
}

void directory_add(struct directory *directory, uint16_t station, struct in6_addr address)
{
	if (directory_find(directory, &address))
		return;

	struct in6_addr *key = g_memdup2(&address, sizeof(address));

	g_hash_table_insert(directory->stations, key, GUINT_TO_POINTER(station));
	if (station >= directory->addresses->len)
		g_ptr_array_set_size(directory->addresses, station + 1);
	if (!directory->addresses->pdata[station])
		directory->addresses->pdata[station] = key;
}

uint16_t directory_find(const struct directory *directory, const struct in6_addr *address)
{
	return (uint16_t)GPOINTER_TO_UINT(g_hash_table_lookup(directory->stations, address));
}

struct in6_addr directory_address(const struct directory *directory, uint16_t station)
{
	const struct in6_addr *address =
		station < directory->addresses->len ? directory->addresses->pdata[station] : NULL;

	return address ? *address : ip_map_ipv4(INADDR_ANY);
}

void directory_add_route(struct directory *directory, struct directory_route route)
{
	if (!directory_find_gateway(directory, route.subnet, &route.prefix))
		g_array_append_val(directory->routes, route);
}

uint16_t directory_find_gateway(const struct directory *directory, uint32_t subnet,
				const struct in6_addr *address)
{
	for (unsigned i = 0; i < directory->routes->len; i++) {
		const struct directory_route *route =
			&g_array_index(directory->routes, struct directory_route, i);

		if (route->subnet == subnet &&
		    ip_share_prefix(&route->prefix, address, route->prefix_bits))
			return route->gateway;
	}
	return NO_STATION;
}
