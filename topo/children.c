/* Child interfaces: a host's port has one for each further partition with IPoIB that it is in. */
#include "topo/draft.h"

/* Named as Linux names them: ib0.8010 for the P_Key 0x10 on ib0. */
static void add_child(struct topo_host *host, unsigned rail, const struct topo_partition *partition,
		      unsigned ip_subnet)
{
	unsigned index = host->interface_count + host->child_count++;

	host->interfaces = g_renew(struct topo_interface, host->interfaces, index + 1);

	struct topo_interface *child = &host->interfaces[index];

	*child = host->interfaces[rail];
	child->partition = partition;
	child->ip_subnet = ip_subnet;
	g_snprintf(child->name, sizeof(child->name), "ib%u.%04x", rail, 0x8000 | partition->pkey);
}

/* Each partition has `stride` IP subnets. */
static bool add_children(struct topo *topo, struct topo_host *host, unsigned rail, unsigned stride,
			 GError **error)
{
	const GPtrArray *partitions = topo->sm.policy.partitions;
	uint64_t guid = topo_port_at(topo, host->interfaces[rail].end)->guid;
	unsigned memberships = 1, ip_subnet = host->interfaces[rail].ip_subnet;

	for (unsigned i = 1; i < topo_partition_count(&topo->sm.policy); i++) {
		const struct topo_partition *partition = partitions->pdata[i];
		bool is_member = topo_membership_of(partition, guid, TOPO_ALL_ADAPTERS, false);

		memberships += is_member;
		ip_subnet += partition->has_ipoib ? stride : 0;
		if (!is_member || !partition->has_ipoib)
			continue;
		add_child(host, rail, partition, ip_subnet);
		topo->ip_subnet_count = MAX(topo->ip_subnet_count, ip_subnet + 1);
	}
	return memberships <= TOPO_MAX_PORT_PARTITIONS ||
	       topo_fail(error,
			 "%s is in %u partitions, but a port holds %d P_Keys; take it out of some",
			 host->name, memberships, TOPO_MAX_PORT_PARTITIONS);
}

/* Ethernet has no partitions. */
bool topo_list_children(struct topo *topo, GError **error)
{
	unsigned stride = topo_plan_ip_subnets(topo);

	topo->ip_subnet_count = stride;
	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++) {
		host->child_count = 0;
		for (unsigned rail = 0; rail < host->interface_count; rail++)
			if (!host->interfaces[rail].station &&
			    !add_children(topo, host, rail, stride, error))
				return false;
	}
	topo_assign_addresses(topo);
	return true;
}
