/*
 * IP addresses from the ranges for test networks (RFC 2544, RFC 5180): a subnet for each rail
 * of each partition.
 */
#include "topo/draft.h"

#define IPV4_BASE UINT32_C(0xc6120000) /* 198.18.0.0 */

enum {
	IPV4_BASE_PREFIX = 15,
	MIN_RAIL_BITS = 3,
	IPV6_PREFIX = 64,
};

static unsigned ipv4_prefix(const struct topo *topo)
{
	unsigned rail_bits = MIN_RAIL_BITS;

	while (topo->ip_subnet_count > 1u << rail_bits && IPV4_BASE_PREFIX + rail_bits < 31)
		rail_bits++;
	return IPV4_BASE_PREFIX + rail_bits;
}

/* The first and last address of a subnet are not for hosts. */
static uint32_t hosts_that_fit(const struct topo *topo)
{
	return (1u << (32 - ipv4_prefix(topo))) - 2;
}

bool topo_check_addresses(const struct topo *topo, GError **error)
{
	if (topo->host_count <= hosts_that_fit(topo))
		return true;
	return topo_fail(
		error,
		"%u hosts do not fit into 198.18.0.0/15, where each rail has a /%u with %u addresses; use fewer hosts, rails or partitions",
		topo->host_count, ipv4_prefix(topo), hosts_that_fit(topo));
}

static void assign_ipv6(struct topo_interface *interface, uint32_t number)
{
	const unsigned groups[8] = { 0x2001, 2, 0, interface->ip_subnet, 0, 0, 0, number };

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
		interface->ipv6[2 * i] = (uint8_t)(groups[i] >> 8);
		interface->ipv6[2 * i + 1] = (uint8_t)groups[i];
	}
	interface->ipv6_prefix = IPV6_PREFIX;
}

void topo_assign_addresses(struct topo *topo)
{
	bool fits = topo_check_addresses(topo, NULL);
	unsigned prefix = ipv4_prefix(topo);

	for (uint32_t i = 0; i < topo->host_count; i++) {
		const struct topo_host *host = &topo->hosts[i];

		for (unsigned j = 0; j < host->interface_count + host->child_count; j++) {
			struct topo_interface *interface = &host->interfaces[j];

			interface->ipv4 = fits ? IPV4_BASE +
							  (interface->ip_subnet << (32 - prefix)) +
							  host->number
					       : 0;
			interface->ipv4_prefix = prefix;
			assign_ipv6(interface, host->number);
		}
	}
}
