/* P_Key tables. A switch port holds the table of the adapter that it faces, and enforces it. */
#include "control/sm/internal.h"

static enum topo_audience kind_of(const struct sm_node *node)
{
	if (node->is_switch)
		return TOPO_ALL_SWITCHES;
	return node->node_info.node_type == NODE_ADAPTER ? TOPO_ALL_ADAPTERS : TOPO_ALL_ROUTERS;
}

uint16_t sm_port_pkey(const struct sm *sm, const struct sm_port *port, uint16_t pkey)
{
	const struct topo_partition *partition = topo_partition_by_pkey(&sm->policy, pkey);
	enum topo_membership membership =
		partition ? topo_membership_of(partition, port->guid, kind_of(port->node),
					       port->guid == sm->port->guid)
			  : TOPO_OUTSIDE;

	if (membership == TOPO_OUTSIDE)
		return 0;
	return partition->pkey | (membership == TOPO_FULL ? IB_PKEY_FULL_MEMBER : 0);
}

static bool add_pkey(struct ib_pkey_block *table, uint16_t pkey)
{
	be16_t wanted = htobe16(pkey);
	unsigned free_index = SMP_PKEY_BLOCK;

	for (unsigned i = SMP_PKEY_BLOCK; i--;) {
		if (table->pkeys[i] == wanted)
			return true;
		if (!table->pkeys[i])
			free_index = i;
	}
	if (free_index < SMP_PKEY_BLOCK)
		table->pkeys[free_index] = wanted;
	return free_index < SMP_PKEY_BLOCK;
}

/* Queue pairs name a P_Key by its index, so each stays where it is. */
static void revise(struct sm *sm, const struct sm_port *port, struct ib_pkey_block *table)
{
	for (unsigned i = 0; i < SMP_PKEY_BLOCK; i++)
		table->pkeys[i] = htobe16(sm_port_pkey(sm, port, be16toh(table->pkeys[i])));
	for (unsigned i = 0; i < sm->policy.partitions->len; i++) {
		const struct topo_partition *partition = sm->policy.partitions->pdata[i];
		uint16_t pkey = sm_port_pkey(sm, port, partition->pkey);

		if (pkey && !add_pkey(table, pkey))
			node_log(sm->port->node,
				 "subnet manager: " SM_NODE_FORMAT " has no room for P_Key 0x%04x",
				 SM_NODE_ARGS(port->node), pkey);
	}
}

static void on_table(struct sm *sm, struct sm_port *port, const void *data)
{
	struct ib_pkey_block table = *(const struct ib_pkey_block *)data;

	revise(sm, port, &table);
	if (memcmp(&table, data, sizeof(table)) != 0)
		sm_set(sm, port, UMAD_SM_ATTR_PKEY_TABLE, 0, &table, sizeof(table), NULL);
	if (port->peer && sm_enforces_partitions(sm, port->peer))
		sm_set(sm, port->peer, UMAD_SM_ATTR_PKEY_TABLE, (uint32_t)port->peer->number << 16,
		       &table, sizeof(table), NULL);
}

bool sm_enforces_partitions(const struct sm *sm, const struct sm_port *port)
{
	return sm->has_partitions && port->node->is_switch && port->peer &&
	       !port->peer->node->is_switch;
}

void sm_set_partitions(struct sm *sm)
{
	const GPtrArray *ports = sm->subnet->end_ports;

	for (unsigned i = 0; sm->has_partitions && i < ports->len; i++)
		if (sm_port_needs_policy(ports->pdata[i]))
			sm_get(sm, ports->pdata[i], UMAD_SM_ATTR_PKEY_TABLE, 0, on_table);
}
