/* The subnet management agent: which attributes it has, and those of the node as a whole. */
#include "dataplane/agent/internal.h"
#include "dataplane/switch/switch.h"
#include "dataplane/wire/adaptive.h"
#include "dataplane/wire/reduce.h"

/* The port with the LID and the GUID: on a switch, that is port 0. */
static struct port *end_port(const struct agent_call *call)
{
	return call_port(call, 0);
}

static uint16_t node_description(const struct agent_call *call)
{
	const char *text = call->node->identity.description;

	memcpy(call->answer, text, strnlen(text, NODE_DESCRIPTION_SIZE));
	return AGENT_OK;
}

static uint16_t node_info(const struct agent_call *call)
{
	const struct node_identity *identity = &call->node->identity;

	*(struct ib_node_info *)call->answer = (struct ib_node_info){
		.base_version = UMAD_BASE_VERSION,
		.class_version = MAD_CLASS_VERSION,
		.node_type = (uint8_t)call->node->type,
		.port_count = identity->port_count,
		.system_guid = htobe64(identity->system_guid),
		.node_guid = htobe64(identity->guid),
		.port_guid = htobe64(end_port(call)->guid),
		.partition_cap = htobe16(PORT_PKEYS),
		.device_id = htobe16(identity->device_id),
		.local_port_vendor_id = htobe32((uint32_t)call->arrival->number << 24 |
						(identity->vendor_id & IB_24_BITS)),
	};
	return AGENT_OK;
}

static uint16_t set_switch_info(struct agent *agent, const struct ib_switch_info *info)
{
	struct ib_switch *sw = switch_of(agent->node);

	if (be16toh(info->linear_fdb_top) > IB_LID_UNICAST_MAX)
		return AGENT_INVALID;
	sw->lft_top = be16toh(info->linear_fdb_top);
	/* Writing a one clears it. */
	if (info->life_state & SI_PORT_STATE_CHANGE)
		sw->port_state_changed = false;
	agent->default_port = info->default_port;
	agent->default_multicast_primary_port = info->default_multicast_primary_port;
	agent->default_multicast_other_port = info->default_multicast_other_port;
	agent->switch_life = (uint8_t)bits_get(info->life_state, SI_LIFE_TIME);
	node_foreach_port(port, agent->node)
		port_set_lifetimes(port, port->settings.hoq_life_ps,
				   lifetime_from_code(agent->switch_life));
	return AGENT_OK;
}

static uint16_t switch_info(const struct agent_call *call)
{
	const struct agent *agent = call->agent;
	const struct ib_switch *sw = switch_of(call->node);
	uint16_t status = call->set ? set_switch_info(call->agent, call->set) : AGENT_OK;

	*(struct ib_switch_info *)call->answer = (struct ib_switch_info){
		.linear_fdb_cap = htobe16(IB_LID_UNICAST_MAX + 1),
		.multicast_fdb_cap = htobe16(SWITCH_MULTICAST_LIDS),
		.linear_fdb_top = htobe16(sw->lft_top),
		.default_port = agent->default_port,
		.default_multicast_primary_port = agent->default_multicast_primary_port,
		.default_multicast_other_port = agent->default_multicast_other_port,
		.life_state = bits_of(SI_LIFE_TIME, agent->switch_life) |
			      bits_of(SI_PORT_STATE_CHANGE, sw->port_state_changed) |
			      SI_OPTIMIZED_SL_TO_VL,
		.partition_enforcement_cap = htobe16(PORT_PKEYS),
		.capabilities = SI_CAN_ENFORCE_IN | SI_CAN_ENFORCE_OUT,
	};
	return status;
}

/* The first GUID is the port's own, and cannot be set. */
static uint16_t guid_info(const struct agent_call *call)
{
	struct agent_port *kept = call_kept(call, end_port(call));
	be64_t guid = htobe64(end_port(call)->guid);
	uint8_t *answer = call->answer;

	if (call->modifier)
		return AGENT_INVALID;
	if (call->set)
		memcpy(kept->alias_guids, (const uint8_t *)call->set + sizeof(guid),
		       sizeof(kept->alias_guids));
	memcpy(answer, &guid, sizeof(guid));
	memcpy(answer + sizeof(guid), kept->alias_guids, sizeof(kept->alias_guids));
	return AGENT_OK;
}

static const struct agent_attribute attributes[] = {
	{ UMAD_SM_ATTR_NODE_DESC, OF_ALL(node_description), .is_read_only = true },
	{ UMAD_SM_ATTR_NODE_INFO, OF_ALL(node_info), .is_read_only = true },
	{ UMAD_SM_ATTR_SWITCH_INFO, .of_switch = switch_info },
	{ UMAD_SM_ATTR_GUID_INFO, OF_ALL(guid_info) },
	{ UMAD_SM_ATTR_PORT_INFO, OF_ALL(sma_port_info) },
	{ UMAD_SM_ATTR_PKEY_TABLE, OF_ALL(sma_pkey_table) },
	{ UMAD_SM_ATTR_SLVL_TABLE, OF_ALL(sma_sl_to_vl_table) },
	{ UMAD_SM_ATTR_VL_ARB_TABLE, OF_ALL(sma_vl_arbitration_table) },
	{ UMAD_SM_ATTR_LINEAR_FT, .of_switch = sma_linear_table },
	{ UMAD_SM_ATTR_MCAST_FT, .of_switch = sma_multicast_table },
	{ UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, OF_ALL(sma_mellanox_port_info) },
	{ SMP_ATTR_REDUCTION_TREE, .of_switch = sma_reduction_tree },
	{ ADAPTIVE_ATTR_INFO, .of_adapter = sma_adaptive_info },
	{ ADAPTIVE_ATTR_GROUPS, .of_switch = sma_adaptive_groups },
	{ ADAPTIVE_ATTR_LIDS, .of_switch = sma_adaptive_lids },
	{ 0 },
};

uint16_t sma_call(const struct agent_call *call, uint16_t attribute)
{
	return call_attribute(call, attributes, attribute);
}
