#include "vm/verbs/shim/interfaces.h"

#include <net/if_arp.h>

#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/host.h"

enum {
	LOOPBACK_INDEX = 1
};

/* One address of getifaddrs(). freeifaddrs() frees a list as one block. */
struct listed {
	struct ifaddrs entry;
	struct sockaddr_in6 address, netmask, broadcast;
	char name[IF_NAMESIZE];
};

static unsigned last_index(const struct host *host)
{
	return LOOPBACK_INDEX + host->interface_count;
}

static struct addresses_interface interface_at(const struct host *host, unsigned index)
{
	if (index != LOOPBACK_INDEX)
		return host->interfaces[index - LOOPBACK_INDEX - 1];
	return (struct addresses_interface){
		.name = "lo",
		.mtu = 65536,
		.ipv4.s_addr = htonl(INADDR_LOOPBACK),
		.ipv4_prefix_bits = 8,
		.ipv6 = IN6ADDR_LOOPBACK_INIT,
		.ipv6_prefix_bits = 128,
	};
}

/* 0 if there is none. */
static unsigned index_of(const struct host *host, const char *name)
{
	for (unsigned index = LOOPBACK_INDEX; index <= last_index(host); index++) {
		struct addresses_interface interface = interface_at(host, index);

		if (strncmp(interface.name, name, IF_NAMESIZE) == 0)
			return index;
	}
	return 0;
}

static unsigned flags_of(unsigned index)
{
	return IFF_UP | IFF_RUNNING |
	       (index == LOOPBACK_INDEX ? IFF_LOOPBACK : IFF_BROADCAST | IFF_MULTICAST);
}

static in_addr_t netmask_of(const struct addresses_interface *interface)
{
	return htonl(~(UINT32_MAX >> interface->ipv4_prefix_bits));
}

static in_addr_t broadcast_of(const struct addresses_interface *interface)
{
	return interface->ipv4.s_addr | ~netmask_of(interface);
}

static struct sockaddr *put_ipv4(void *place, in_addr_t address)
{
	struct sockaddr_in value = { .sin_family = AF_INET, .sin_addr.s_addr = address };

	return memcpy(place, &value, sizeof(value));
}

static void list_ipv4(struct listed *listed, const struct addresses_interface *interface)
{
	listed->entry.ifa_addr = put_ipv4(&listed->address, interface->ipv4.s_addr);
	listed->entry.ifa_netmask = put_ipv4(&listed->netmask, netmask_of(interface));
	if (listed->entry.ifa_flags & IFF_BROADCAST)
		listed->entry.ifa_broadaddr = put_ipv4(&listed->broadcast, broadcast_of(interface));
}

static void list_ipv6(struct listed *listed, const struct addresses_interface *interface)
{
	listed->address.sin6_family = listed->netmask.sin6_family = AF_INET6;
	listed->address.sin6_addr = interface->ipv6;
	memset(&listed->netmask.sin6_addr, 0xff, interface->ipv6_prefix_bits / 8);
	listed->entry.ifa_addr = (struct sockaddr *)&listed->address;
	listed->entry.ifa_netmask = (struct sockaddr *)&listed->netmask;
}

/* As from the kernel, every IPv4 address comes before the first IPv6 one. */
HOOK(int, getifaddrs, struct ifaddrs **first)
{
	const struct host *host = host_without_namespaces();

	if (!host)
		return next()->getifaddrs(first);

	unsigned count = last_index(host);
	struct listed *list = calloc(2 * count, sizeof(*list));

	if (!list)
		return -1;
	for (unsigned i = 0; i < 2 * count; i++) {
		unsigned index = LOOPBACK_INDEX + (i < count ? i : i - count);
		struct addresses_interface interface = interface_at(host, index);

		list[i].entry.ifa_next = i + 1 < 2 * count ? &list[i + 1].entry : NULL;
		list[i].entry.ifa_name = memcpy(list[i].name, interface.name, IF_NAMESIZE);
		list[i].entry.ifa_flags = flags_of(index);
		(i < count ? list_ipv4 : list_ipv6)(&list[i], &interface);
	}
	*first = &list->entry;
	return 0;
}

HOOK(unsigned, if_nametoindex, const char *name)
{
	const struct host *host = host_without_namespaces();

	if (!host)
		return next()->if_nametoindex(name);

	unsigned index = index_of(host, name);

	if (!index)
		errno = ENODEV;
	return index;
}

HOOK(char *, if_indextoname, unsigned index, char name[IF_NAMESIZE])
{
	const struct host *host = host_without_namespaces();

	if (!host)
		return next()->if_indextoname(index, name);
	if (index < LOOPBACK_INDEX || index > last_index(host)) {
		errno = ENXIO;
		return NULL;
	}

	struct addresses_interface interface = interface_at(host, index);

	return memcpy(name, interface.name, IF_NAMESIZE);
}

HOOK(struct if_nameindex *, if_nameindex, void)
{
	const struct host *host = host_without_namespaces();

	if (!host)
		return next()->if_nameindex();

	struct if_nameindex *list = calloc(last_index(host) + 1, sizeof(*list));
	char name[IF_NAMESIZE];

	for (unsigned i = 0; list && i < last_index(host); i++) {
		list[i].if_index = LOOPBACK_INDEX + i;
		list[i].if_name = strdup(hook_if_indextoname(list[i].if_index, name));
		if (!list[i].if_name) {
			while (i--)
				free(list[i].if_name);
			free(list);
			return NULL;
		}
	}
	return list;
}

/* Without a buffer, it gives the size that one would need. */
static int list_configuration(const struct host *host, struct ifconf *list)
{
	unsigned count = last_index(host), room = (unsigned)list->ifc_len / sizeof(struct ifreq);

	if (list->ifc_req && count > room)
		count = room;
	for (unsigned i = 0; list->ifc_req && i < count; i++) {
		struct addresses_interface interface = interface_at(host, LOOPBACK_INDEX + i);

		memset(&list->ifc_req[i], 0, sizeof(struct ifreq));
		memcpy(list->ifc_req[i].ifr_name, interface.name, IF_NAMESIZE);
		put_ipv4(&list->ifc_req[i].ifr_addr, interface.ipv4.s_addr);
	}
	list->ifc_len = (int)(count * sizeof(struct ifreq));
	return 0;
}

static void describe(const struct host *host, unsigned index, unsigned long request,
		     struct ifreq *answer)
{
	struct addresses_interface interface = interface_at(host, index);

	switch (request) {
	case SIOCGIFADDR:
		put_ipv4(&answer->ifr_addr, interface.ipv4.s_addr);
		break;
	case SIOCGIFBRDADDR:
		put_ipv4(&answer->ifr_broadaddr, broadcast_of(&interface));
		break;
	case SIOCGIFNETMASK:
		put_ipv4(&answer->ifr_netmask, netmask_of(&interface));
		break;
	case SIOCGIFFLAGS:
		answer->ifr_flags = (short)flags_of(index);
		break;
	case SIOCGIFHWADDR:
		answer->ifr_hwaddr.sa_family =
			index == LOOPBACK_INDEX ? ARPHRD_LOOPBACK : ARPHRD_ETHER;
		memcpy(answer->ifr_hwaddr.sa_data, interface.mac, sizeof(interface.mac));
		break;
	case SIOCGIFMTU:
		answer->ifr_mtu = (int)interface.mtu;
		break;
	default:
		answer->ifr_ifindex = (int)index;
	}
}

bool interfaces_answer(unsigned long request)
{
	switch (request) {
	case SIOCGIFADDR:
	case SIOCGIFBRDADDR:
	case SIOCGIFCONF:
	case SIOCGIFFLAGS:
	case SIOCGIFHWADDR:
	case SIOCGIFINDEX:
	case SIOCGIFMTU:
	case SIOCGIFNAME:
	case SIOCGIFNETMASK:
		return host_without_namespaces() != NULL;
	default:
		return false;
	}
}

int interfaces_ioctl(unsigned long request, void *argument)
{
	const struct host *host = host_get();
	struct ifreq *answer = argument;

	if (request == SIOCGIFCONF)
		return list_configuration(host, argument);
	if (request == SIOCGIFNAME)
		return hook_if_indextoname((unsigned)answer->ifr_ifindex, answer->ifr_name)
			       ? 0
			       : -ENODEV;

	unsigned index = index_of(host, answer->ifr_name);

	if (!index)
		return -ENODEV;
	describe(host, index, request, answer);
	return 0;
}
