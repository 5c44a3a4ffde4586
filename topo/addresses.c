/*
 * IP addresses from the ranges for test networks (RFC 2544, RFC 5180): a subnet for each rail
 * of each network and partition.
 */
#include "topo/draft.h"

#define IPV4_BASE UINT32_C(0xc6120000) /* 198.18.0.0 */

enum {
	IPV4_BASE_PREFIX = 15,
	MIN_RAIL_BITS = 3,
	IPV6_PREFIX = 64,
};

static struct topo_network *network_of(const struct topo *topo, const struct topo_host *host,
				       unsigned rail)
{
	return topo_port_at(topo, host->interfaces[rail].end)->network;
}

/* A gateway's third port may be its first in a network. */
static unsigned rail_in_network(const struct topo *topo, const struct topo_host *host,
				unsigned rail)
{
	unsigned earlier = 0;

	for (unsigned i = 0; i < rail; i++)
		earlier += network_of(topo, host, i) == network_of(topo, host, rail);
	return earlier;
}

static void count_rails(const struct topo *topo)
{
	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			struct topo_network *network = network_of(topo, host, rail);

			network->rail_count =
				MAX(network->rail_count, rail_in_network(topo, host, rail) + 1);
		}
	}
}

/* The end of another network's IP subnets that `network` would overlap at `first`, or 0. */
static unsigned overlap(const struct topo *topo, const struct topo_network *network, unsigned first)
{
	for (unsigned i = 0; i < topo->networks->len; i++) {
		const struct topo_network *other = topo->networks->pdata[i];

		if (other != network && other->first_ip_subnet != TOPO_NONE && other->rail_count &&
		    other->first_ip_subnet < first + network->rail_count &&
		    first < other->first_ip_subnet + other->rail_count)
			return other->first_ip_subnet + other->rail_count;
	}
	return 0;
}

/* A network keeps the place that it has, if there is room, and else takes the lowest. */
static unsigned place_networks(const struct topo *topo)
{
	unsigned count = 0;

	for (unsigned i = 0; i < topo->networks->len; i++) {
		struct topo_network *network = topo->networks->pdata[i];
		unsigned first = network->first_ip_subnet;

		if (first == TOPO_NONE || overlap(topo, network, first))
			for (first = 0; overlap(topo, network, first);)
				first = overlap(topo, network, first);
		network->first_ip_subnet = first;
		count = MAX(count, first + network->rail_count);
	}
	return count;
}

unsigned topo_plan_ip_subnets(struct topo *topo)
{
	if (!topo->networks->len)
		return topo->rail_count;
	count_rails(topo);

	unsigned count = place_networks(topo);

	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++)
		for (unsigned rail = 0; rail < host->interface_count; rail++)
			host->interfaces[rail].ip_subnet =
				network_of(topo, host, rail)->first_ip_subnet +
				rail_in_network(topo, host, rail);
	return count;
}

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
