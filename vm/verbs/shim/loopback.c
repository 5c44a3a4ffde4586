#include "vm/verbs/shim/loopback.h"

#include <stddef.h>
#include <sys/param.h>

#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/host.h"

/* The kernel takes an IPv6 address without its scope. */
#define IPV6_SIZE_MIN offsetof(struct sockaddr_in6, sin6_scope_id)

/* What offset_of() returns besides an offset into the block. */
enum {
	UNCHANGED = 0, /* elsewhere in 127/8 */
	FOREIGN = -1,
};

static int option_of(int fd, int level, int name)
{
	int value = 0;

	getsockopt(fd, level, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static bool copy_if_inet(const struct sockaddr *address, socklen_t size,
			 struct loopback_address *out)
{
	if (!address || size < sizeof(struct sockaddr_in))
		return false;
	if (address->sa_family != AF_INET &&
	    (address->sa_family != AF_INET6 || size < IPV6_SIZE_MIN))
		return false;
	memset(&out->space, 0, sizeof(out->space));
	memcpy(&out->space, address, MIN(size, sizeof(out->space)));
	return true;
}

/* NULL for an IPv6 address that is not an IPv4 one in disguise. */
static void *ipv4_in(struct loopback_address *out)
{
	struct in6_addr *ipv6 = &out->space.ipv6.sin6_addr;

	if (out->space.any.sa_family == AF_INET)
		return &out->space.ipv4.sin_addr;
	return IN6_IS_ADDR_V4MAPPED(ipv6) ? &ipv6->s6_addr32[3] : NULL;
}

static void put_ipv4(struct loopback_address *out, in_addr_t address)
{
	if (out->space.any.sa_family == AF_INET)
		out->space.ipv4.sin_addr.s_addr = address;
	else
		out->space.ipv6.sin6_addr =
			(struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), address } };
}

/*
 * A socket has one address, so all that a wildcard should answer to share it: every rail's, and
 * 127.0.0.1. An IPv6-only socket may have the same port as an IPv4 one, so it goes with ::1.
 */
static long offset_of(const struct host *host, int fd, struct loopback_address *out)
{
	const struct in_addr *ipv4 = ipv4_in(out);
	const struct in6_addr *ipv6 = &out->space.ipv6.sin6_addr;
	const struct addresses_interface *interface =
		ipv4 ? host_find_address(host, AF_INET, ipv4)
		     : host_find_address(host, AF_INET6, ipv6);

	if (interface)
		return interface->host_number;
	if (!host->number)
		return FOREIGN;
	if (ipv4 && (ipv4->s_addr == INADDR_ANY || ipv4->s_addr == htonl(INADDR_LOOPBACK)))
		return host->number;
	if (ipv4)
		return ntohl(ipv4->s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ? UNCHANGED
										 : FOREIGN;
	if (IN6_IS_ADDR_UNSPECIFIED(ipv6) && !option_of(fd, IPPROTO_IPV6, IPV6_V6ONLY))
		return host->number;
	if (IN6_IS_ADDR_UNSPECIFIED(ipv6) || IN6_IS_ADDR_LOOPBACK(ipv6))
		return ADDRESSES_IPV6_LOOPBACK + host->number;
	return FOREIGN;
}

/* Leaves `out` as the program's own address, and returns as offset_of() does. */
static long start_from(const struct host *host, int fd, const struct sockaddr *address,
		       socklen_t size, struct loopback_address *out)
{
	out->address = address;
	out->size = size;
	return host && copy_if_inet(address, size, out) ? offset_of(host, fd, out) : UNCHANGED;
}

static void move_into_block(const struct host *host, int fd, long offset,
			    struct loopback_address *out)
{
	if (out->space.any.sa_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	put_ipv4(out, htonl(host->addresses->block + (uint32_t)offset));
	out->address = &out->space.any;
	out->size = MIN(out->size, sizeof(out->space));
}

int loopback_for_bind(int fd, const struct sockaddr *address, socklen_t size,
		      struct loopback_address *out)
{
	const struct host *host = host_without_namespaces();
	long offset = start_from(host, fd, address, size, out);

	if (offset == UNCHANGED)
		return 0;
	if (offset == FOREIGN || offset % ADDRESSES_IPV6_LOOPBACK != host->number)
		return -EADDRNOTAVAIL;
	move_into_block(host, fd, offset, out);
	return 0;
}

/* So that the peer sees which host is calling. It fails, harmlessly, if the socket is bound. */
static void bind_source(const struct host *host, int fd, sa_family_t family, long peer_offset)
{
	struct loopback_address source = { .space.any.sa_family = family };
	uint32_t offset = (peer_offset & ADDRESSES_IPV6_LOOPBACK) + host->number;
	int saved_errno = errno;

	put_ipv4(&source, htonl(host->addresses->block + offset));
	next()->bind(fd, &source.space.any, sizeof(source.space));
	errno = saved_errno;
}

/* A ping that loopback answered would pass for one that had crossed the fabric. */
static bool is_tcp_or_udp(int fd)
{
	int protocol = option_of(fd, SOL_SOCKET, SO_PROTOCOL);

	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP;
}

int loopback_for_peer(int fd, const struct sockaddr *address, socklen_t size,
		      struct loopback_address *out)
{
	const struct host *host = host_without_namespaces();
	long offset = start_from(host, fd, address, size, out);

	if (offset == UNCHANGED)
		return 0;
	if (offset == FOREIGN || !is_tcp_or_udp(fd))
		return -ENETUNREACH;
	move_into_block(host, fd, offset, out);
	bind_source(host, fd, address->sa_family, offset);
	return 0;
}

void loopback_restore(struct sockaddr *address, socklen_t size)
{
	const struct host *host = host_without_namespaces();
	struct loopback_address seen;
	const struct in_addr *ipv4 =
		host && copy_if_inet(address, size, &seen) ? ipv4_in(&seen) : NULL;

	if (!ipv4)
		return;

	uint32_t offset = ntohl(ipv4->s_addr) - host->addresses->block;
	const struct addresses_interface *interface = host_find_number(host, offset);

	if (interface)
		put_ipv4(&seen,
			 interface->name[0] ? interface->ipv4.s_addr : htonl(INADDR_LOOPBACK));
	else if (offset == ADDRESSES_IPV6_LOOPBACK + host->number && address->sa_family == AF_INET6)
		seen.space.ipv6.sin6_addr = in6addr_loopback;
	memcpy(address, &seen.space, MIN(size, sizeof(seen.space)));
}
