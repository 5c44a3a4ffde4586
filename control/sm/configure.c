/* Setting switches and ports. Nothing is sent that a node is known to hold already. */
#include "control/sm/internal.h"

static_assert(ROUTE_BLOCK_SIZE == SMP_LFT_BLOCK, "a routing table is whole SMPs");

/* The most that the field holds: a VL stalls only after that many expiries in a row. */
enum {
	VL_STALL_COUNT = 7
};

static void set_linear_table(struct sm *sm, struct sm_node *node, const uint8_t *table,
			     unsigned size)
{
	unsigned known = node->lft->len;

	g_byte_array_set_size(node->lft, MAX(known, size));
	for (unsigned lid = 0; lid < size; lid += SMP_LFT_BLOCK) {
		if (lid < known && !memcmp(&node->lft->data[lid], &table[lid], SMP_LFT_BLOCK))
			continue;
		memcpy(&node->lft->data[lid], &table[lid], SMP_LFT_BLOCK);
		if (sm->policy.adaptive)
			sm_forget_groups(node, lid);
		sm_set(sm, &node->ports[0], UMAD_SM_ATTR_LINEAR_FT, lid / SMP_LFT_BLOCK,
		       &table[lid], SMP_LFT_BLOCK, NULL);
	}
}

static void on_switch_info(struct sm *sm, struct sm_port *port, const void *data)
{
	port->node->info = *(const struct ib_switch_info *)data;
}

/* Writing PortStateChange back clears it, which discovery has done if the sweep is a master's. */
static void set_switch_info(struct sm *sm, struct sm_node *node)
{
	if (sm->began_as_master)
		node->info.life_state &= ~SI_PORT_STATE_CHANGE;

	struct ib_switch_info wanted = node->info;

	wanted.linear_fdb_top = htobe16(sm->subnet->graph->top_lid);
	bits_set(&wanted.life_state, SI_LIFE_TIME, IB_LIFETIME_INFINITE);
	if (wanted.life_state & SI_PORT_STATE_CHANGE ||
	    memcmp(&wanted, &node->info, sizeof(wanted)) != 0)
		sm_set(sm, &node->ports[0], UMAD_SM_ATTR_SWITCH_INFO, 0, &wanted, sizeof(wanted),
		       on_switch_info);
}

void sm_set_tables(struct sm *sm)
{
	struct route_tables *tables = sm->subnet->plan->tables;

	for (uint32_t index = 0; index < sm->subnet->graph->switch_count; index++) {
		struct sm_node *node = sm_routed_switch(sm->subnet, index);

		set_linear_table(sm, node, route_table(tables, index), tables->size);
		set_switch_info(sm, node);
	}
}

/* A manager that starts before its port is active can raise no trap. */
static void on_port_info(struct sm *sm, struct sm_port *port, const void *data)
{
	bool was_sm = sm_port_is_sm(port);

	port->info = *(const struct ib_port_info *)data;
	if (sm_port_is_sm(port) != was_sm)
		sm_suspect(sm, port->lid);
}

/* `state` may be PI_NO_CHANGE. */
static void set_port_info(struct sm *sm, struct sm_port *port, struct ib_port_info info,
			  unsigned state)
{
	bits_set(&info.speed_state, PI_STATE, state);
	info.physical_state = PI_NO_CHANGE;
	info.width_enabled = PI_NO_CHANGE;
	bits_set(&info.speed, PI_SPEED_ENABLED, PI_NO_CHANGE);
	bits_set(&info.speed_ext_enabled, PI_EXT_ENABLED, PI_NO_CHANGE);
	bits_set(&info.speed_ext2, PI_EXT2_ENABLED, PI_NO_CHANGE);
	sm_set(sm, port, UMAD_SM_ATTR_PORT_INFO, port->number, &info, sizeof(info), on_port_info);
}

static void want_addresses(const struct sm *sm, const struct sm_port *port,
			   struct ib_port_info *info)
{
	info->gid_prefix = htobe64(IB_GID_PREFIX_DEFAULT);
	info->lid = htobe16(port->lid);
	info->sm_lid = htobe16(sm->subnet->own_port->lid);
	bits_set(&info->protect_lmc, PI_LMC, port->lmc);
	bits_set(&info->mtu_sm_sl, PI_SM_SL, 0);
	bits_set(&info->subnet_timeout, PI_SUBNET_TIMEOUT, SM_PACKET_LIFE);
}

static void want_link(const struct sm *sm, const struct sm_port *port, struct ib_port_info *info)
{
	unsigned life = lifetime_to_code(sm->options.hoq_life_ps);

	bits_set(&info->mtu_sm_sl, PI_NEIGHBOR_MTU, sm_link_mtu_code(port));
	bits_set(&info->vls_enforce, PI_OPERATIONAL_VLS,
		 MIN(bits_get(info->vl_cap, PI_VL_CAP),
		     bits_get(port->peer->info.vl_cap, PI_VL_CAP)));
	if (sm->policy.qos)
		info->vl_high_limit = sm->policy.qos->high_limit;
	if (sm->has_partitions && port->node->is_switch)
		bits_set(&info->vls_enforce, PI_ENFORCE_IN | PI_ENFORCE_OUT,
			 sm_enforces_partitions(sm, port) ? UINT8_MAX : 0);
	if (port->node->is_switch)
		info->stall_life = bits_of(PI_VL_STALL_COUNT,
					   life == IB_LIFETIME_INFINITE ? 0 : VL_STALL_COUNT) |
				   bits_of(PI_HOQ_LIFE, life);
}

/* An adapter's port that got no LID stays in Init, and so does the far end of its cable. */
static bool link_is_wanted(const struct sm_port *port)
{
	return port->peer && (port->node->is_switch || port->lid) &&
	       (port->peer->node->is_switch || port->peer->lid);
}

static void arm(struct sm *sm, struct sm_port *port)
{
	struct ib_port_info wanted = port->info;
	bool arms = link_is_wanted(port) && sm_port_state(port) == PORT_INIT;

	if (port == sm_end_port(port))
		want_addresses(sm, port, &wanted);
	if (port->peer)
		want_link(sm, port, &wanted);
	sm->subnet->has_armed_ports |= arms;
	port->is_newly_armed = arms && port->node->is_switch;
	if (arms || memcmp(&wanted, &port->info, sizeof(wanted)) != 0)
		set_port_info(sm, port, wanted, arms ? PORT_ARMED : PI_NO_CHANGE);
}

/* An active port that is new or in doubt may be in groups that this manager does not know of. */
static void activate(struct sm *sm, struct sm_port *port)
{
	struct ib_port_info wanted = port->info;

	if (sm_port_state(port) == PORT_ARMED && link_is_wanted(port)) {
		set_port_info(sm, port, wanted, PORT_ACTIVE);
	} else if (sm_port_state(port) == PORT_ACTIVE && (port->is_new || port->is_in_doubt) &&
		   be32toh(wanted.capability_mask) & IB_CAP_CLIENT_REREGISTER) {
		wanted.subnet_timeout |= PI_CLIENT_REREGISTER;
		set_port_info(sm, port, wanted, PI_NO_CHANGE);
	}
}

static void visit_switches(struct sm *sm, void (*visit)(struct sm *sm, struct sm_port *port))
{
	for (uint32_t index = 0; index < sm->subnet->graph->switch_count; index++) {
		struct sm_node *node = sm_routed_switch(sm->subnet, index);

		for (unsigned number = 0; number <= node->port_count; number++)
			visit(sm, &node->ports[number]);
	}
}

static void visit_adapters(struct sm *sm, void (*visit)(struct sm *sm, struct sm_port *port))
{
	const GPtrArray *ports = sm->subnet->end_ports;

	for (unsigned i = 0; i < sm_adapter_port_count(sm->subnet); i++)
		visit(sm, ports->pdata[i]);
}

void sm_arm_ports(struct sm *sm)
{
	visit_switches(sm, arm);
	visit_adapters(sm, arm);
}

/* Switches go first, so that an adapter's first packet finds every link on its way open. */
void sm_activate_switches(struct sm *sm)
{
	visit_switches(sm, activate);
}

void sm_activate_adapters(struct sm *sm)
{
	visit_adapters(sm, activate);
}
