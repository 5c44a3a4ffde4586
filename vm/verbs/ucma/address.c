#include "vm/verbs/ucma/address.h"

#include "dataplane/ipoib/address.h"
#include "dataplane/wire/gid_ip.h"

size_t ucma_address_size(sa_family_t family)
{
	switch (family) {
	case AF_INET:
		return sizeof(struct sockaddr_in);
	case AF_INET6:
		return sizeof(struct sockaddr_in6);
	case AF_IB:
		return sizeof(struct ucma_ib_address);
	default:
		return 0;
	}
}

bool ucma_address_parse(union ucma_address *address, const void *bytes, size_t size)
{
	memset(address, 0, sizeof(*address));
	memcpy(&address->family, bytes, sizeof(address->family));

	size_t needed = ucma_address_size(address->family);

	if (!needed || needed > size)
		return false;
	memcpy(address, bytes, needed);
	return true;
}

struct in6_addr ucma_address_host(const union ucma_address *address)
{
	if (address->family == AF_INET)
		return ip_map_ipv4(address->ipv4.sin_addr.s_addr);
	return address->family == AF_IB ? ip_of_gid(address->ib.gid) : address->ipv6.sin6_addr;
}

void ucma_address_set_host(union ucma_address *address, const struct in6_addr *host)
{
	if (address->family == AF_INET)
		address->ipv4.sin_addr.s_addr = host->s6_addr32[3];
	else if (address->family == AF_IB)
		address->ib.gid = gid_of_ip(*host);
	else
		address->ipv6.sin6_addr = *host;
}

/* Both IP families keep it in the same place. */
uint16_t ucma_address_port(const union ucma_address *address)
{
	if (address->family == AF_IB)
		return (uint16_t)be64toh(address->ib.service_id & address->ib.service_mask);
	return be16toh(address->ipv4.sin_port);
}

void ucma_address_set_service(union ucma_address *address, uint64_t service_id)
{
	if (address->family == AF_IB) {
		address->ib.service_id = htobe64(service_id);
		address->ib.service_mask = UINT64_MAX;
	} else {
		address->ipv4.sin_port = htobe16((uint16_t)service_id);
	}
}

bool ucma_address_is_zero(const union ucma_address *address)
{
	struct in6_addr host = ucma_address_host(address);

	return IN6_IS_ADDR_V4MAPPED(&host) ? !host.s6_addr32[3] : IN6_IS_ADDR_UNSPECIFIED(&host);
}

bool ucma_address_is_any(const union ucma_address *address)
{
	struct in6_addr host = ucma_address_host(address);

	if (ucma_address_is_zero(address))
		return true;
	return IN6_IS_ADDR_V4MAPPED(&host) ? host.s6_addr[12] == IN_LOOPBACKNET
					   : IN6_IS_ADDR_LOOPBACK(&host);
}

bool ucma_addresses_share_host(const union ucma_address *a, const union ucma_address *b)
{
	struct in6_addr first = ucma_address_host(a);
	struct in6_addr second = ucma_address_host(b);

	return a->family == b->family && IN6_ARE_ADDR_EQUAL(&first, &second);
}
