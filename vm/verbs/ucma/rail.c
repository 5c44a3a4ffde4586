/* Which rail has an address, and which leads to one: a host's routing table, in effect. */
#include "dataplane/ipoib/inet.h"
#include "dataplane/wire/gid_ip.h"
#include "vm/verbs/ucma/internal.h"

uint16_t ucma_rail_pkey(const struct ucma_rail *rail)
{
	return rail->port->settings.pkeys[ipoib_config(rail->interface.ipoib)->pkey_index];
}

void ucma_set_ipoib(struct ucma *ucma, unsigned rail, struct ipoib *ipoib)
{
	ucma->rails[rail].interface.ipoib = ipoib;
}

struct ucma_rail *ucma_rail_at(const struct ucma *ucma, const struct port *port, uint16_t pkey)
{
	struct ucma_rail *found = NULL;

	ucma_foreach_rail(rail, ucma)
		if (rail->port == port &&
		    (!found || (rail->interface.ipoib &&
				pkeys_match(ucma_rail_pkey(rail), pkey | IB_PKEY_FULL_MEMBER))))
			found = rail;
	return found;
}

/* A request can still be on offer when a guest takes the interface. */
static bool has_address(const struct ucma_rail *rail, const union ucma_address *address)
{
	const union ib_gid gid = port_gid(rail->port);
	const struct in6_addr host = ucma_address_host(address);

	if (address->family == AF_IB)
		return gids_equal(&gid, &address->ib.gid);
	return rail->interface.ipoib && ipoib_has_address(rail->interface.ipoib, &host);
}

struct ucma_rail *ucma_rail_with(const struct ucma *ucma, const union ucma_address *address)
{
	ucma_foreach_rail(rail, ucma)
		if (has_address(rail, address))
			return rail;
	return NULL;
}

struct in6_addr ucma_rail_source(const struct ucma_rail *rail,
				 const union ucma_address *destination)
{
	const struct ipoib_config *config = ipoib_config(rail->interface.ipoib);
	struct in6_addr host = ucma_address_host(destination);

	if (destination->family == AF_IB)
		return ip_of_gid(port_gid(rail->port));
	if (IN6_IS_ADDR_V4MAPPED(&host))
		return ip_map_ipv4(config->ipv4.s_addr);
	return IN6_IS_ADDR_LINKLOCAL(&host) ? config->link_local : config->ipv6;
}

static bool reaches(const struct ucma_rail *rail, const union ucma_address *address)
{
	const struct ucma_interface *interface = &rail->interface;
	struct in6_addr host = ucma_address_host(address);
	struct in6_addr own = ucma_rail_source(rail, address);

	if (ucma_address_is_any(address) || inet_is_multicast(&host))
		return true;
	if (address->family == AF_IB)
		return address->ib.gid.prefix == port_gid(rail->port).prefix;
	if (IN6_IS_ADDR_LINKLOCAL(&host))
		return !address->ipv6.sin6_scope_id ||
		       address->ipv6.sin6_scope_id == interface->index;
	return ip_share_prefix(&host, &own,
			       IN6_IS_ADDR_V4MAPPED(&host)
				       ? IP_MAPPED_PREFIX_BITS + interface->ipv4_prefix_bits
				       : interface->ipv6_prefix_bits);
}

/* The first that reaches it, and an active one before any other. */
struct ucma_rail *ucma_rail_towards(const struct ucma *ucma, const union ucma_address *address)
{
	struct ucma_rail *found = ucma_rail_with(ucma, address);

	if (found)
		return found;
	ucma_foreach_rail(rail, ucma) {
		if (!reaches(rail, address))
			continue;
		if (rail->port->state == PORT_ACTIVE)
			return rail;
		if (!found)
			found = rail;
	}
	return found;
}
