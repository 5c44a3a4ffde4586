/* PortInfo. A Set is checked as a whole, and changes nothing if any of it is wrong. */
#include "dataplane/agent/internal.h"

enum {
	CAPABILITIES = IB_CAP_TRAP | IB_CAP_SL_MAPPING | IB_CAP_SYSTEM_GUID |
		       IB_CAP_EXTENDED_SPEEDS | IB_CAP_MASK2,
	CAPABILITIES2 = IB_CAP2_WIDTH_2X | IB_CAP2_HDR | IB_CAP2_NDR | IB_CAP2_EXTENDED_SPEEDS2 |
			IB_CAP2_XDR,
	/* Bit 31 of the modifier says that the manager knows of extended speeds. */
	MODIFIER_PORT_MASK = 0x7fffffff,
};

/* Only these have a LID, a GUID and capabilities. */
static bool is_end_port(const struct port *port)
{
	return port->node->type == NODE_ADAPTER || port->number == 0;
}

static void get_lanes(struct ib_port_info *info, const struct port *port,
		      const struct agent_port *kept)
{
	const struct port_settings *settings = &port->settings;

	bits_set(&info->mtu_sm_sl, PI_NEIGHBOR_MTU, mtu_to_code(settings->neighbor_mtu));
	info->vl_cap = bits_of(PI_VL_CAP, vls_to_code(PORT_DATA_VLS));
	info->vl_high_limit = port->arbiter.high_limit;
	info->vl_arbitration_high_cap = info->vl_arbitration_low_cap = ARBITER_ENTRIES;
	info->reply_mtu_cap = bits_of(PI_INIT_TYPE_REPLY, kept->init_type_reply) |
			      bits_of(PI_MTU_CAP, mtu_to_code(port->link.mtu));
	info->stall_life = bits_of(PI_VL_STALL_COUNT, settings->vl_stall_count) |
			   bits_of(PI_HOQ_LIFE, kept->hoq_life);
	info->vls_enforce = bits_of(PI_OPERATIONAL_VLS, vls_to_code(settings->data_vls)) |
			    bits_of(PI_ENFORCE_IN, settings->enforce_pkeys_in) |
			    bits_of(PI_ENFORCE_OUT, settings->enforce_pkeys_out);
	info->error_thresholds = kept->error_thresholds;
}

static be16_t violations(const struct port *port, enum error_counter counter, uint64_t base)
{
	uint64_t count = counters_errors(&port->counters, counter) - base;

	return htobe16((uint16_t)MIN(count, UINT16_MAX));
}

uint32_t sma_capabilities(const struct port *port, const struct agent_port *kept)
{
	return CAPABILITIES | (kept->is_sm ? IB_CAP_IS_SM : 0) |
	       (port->number ? IB_CAP_MASK_NOTICE | IB_CAP_CLIENT_REREGISTER : 0);
}

static void get_end_port(struct ib_port_info *info, const struct port *port,
			 const struct agent_port *kept)
{
	const struct port_settings *settings = &port->settings;

	info->m_key = htobe64(kept->m_key);
	info->gid_prefix = htobe64(settings->gid_prefix);
	info->lid = htobe16(settings->lid);
	info->sm_lid = htobe16(settings->sm_lid);
	info->capability_mask = htobe32(sma_capabilities(port, kept));
	info->capability_mask2 = htobe16(CAPABILITIES2);
	info->m_key_lease_period = htobe16(kept->m_key_lease_period);
	info->protect_lmc =
		bits_of(PI_M_KEY_PROTECT, kept->m_key_protect) | bits_of(PI_LMC, settings->lmc);
	bits_set(&info->mtu_sm_sl, PI_SM_SL, settings->sm_sl);
	info->m_key_violations = htobe16(kept->m_key_violations);
	info->p_key_violations =
		violations(port, PORT_PKEY_VIOLATIONS, kept->p_key_violations_base);
	info->q_key_violations =
		violations(port, PORT_QKEY_VIOLATIONS, kept->q_key_violations_base);
	info->guid_cap = SMP_GUID_BLOCK;
	info->subnet_timeout = kept->subnet_timeout;
	info->response_time = AGENT_RESPONSE_TIME;
}

static bool lanes_are_valid(const struct port *port, const struct ib_port_info *info)
{
	unsigned mtu = bits_get(info->mtu_sm_sl, PI_NEIGHBOR_MTU);

	return mtu >= 1 && mtu <= mtu_to_code(port->link.mtu) &&
	       bits_get(info->vls_enforce, PI_OPERATIONAL_VLS) <= vls_to_code(PORT_DATA_VLS);
}

static bool lids_are_valid(const struct ib_port_info *info)
{
	unsigned path_bits = (1u << bits_get(info->protect_lmc, PI_LMC)) - 1;

	return be16toh(info->lid) <= IB_LID_UNICAST_MAX && !(be16toh(info->lid) & path_bits) &&
	       be16toh(info->sm_lid) <= IB_LID_UNICAST_MAX;
}

static void set_lanes(struct port *port, const struct ib_port_info *info)
{
	unsigned vls = bits_get(info->vls_enforce, PI_OPERATIONAL_VLS);

	port->settings.neighbor_mtu = mtu_from_code(bits_get(info->mtu_sm_sl, PI_NEIGHBOR_MTU));
	if (vls != PI_NO_CHANGE)
		port->settings.data_vls = (uint8_t)(1u << (vls - 1));
	port->arbiter.high_limit = info->vl_high_limit;
}

static void set_switch_port(struct port *port, struct agent_port *kept,
			    const struct ib_port_info *info)
{
	struct port_settings *settings = &port->settings;

	settings->enforce_pkeys_in = info->vls_enforce & PI_ENFORCE_IN;
	settings->enforce_pkeys_out = info->vls_enforce & PI_ENFORCE_OUT;
	settings->vl_stall_count = (uint8_t)bits_get(info->stall_life, PI_VL_STALL_COUNT);
	kept->hoq_life = (uint8_t)bits_get(info->stall_life, PI_HOQ_LIFE);
	port_set_lifetimes(port, lifetime_from_code(kept->hoq_life), settings->switch_life_ps);
}

static void set_keys(const struct port *port, struct agent_port *kept,
		     const struct ib_port_info *info)
{
	kept->m_key = be64toh(info->m_key);
	kept->m_key_lease_period = be16toh(info->m_key_lease_period);
	kept->m_key_protect = (uint8_t)bits_get(info->protect_lmc, PI_M_KEY_PROTECT);
	kept->m_key_violations = be16toh(info->m_key_violations);
	kept->p_key_violations_base = counters_errors(&port->counters, PORT_PKEY_VIOLATIONS) -
				      be16toh(info->p_key_violations);
	kept->q_key_violations_base = counters_errors(&port->counters, PORT_QKEY_VIOLATIONS) -
				      be16toh(info->q_key_violations);
}

/* Returns a set of enum port_event. */
static unsigned set_addresses(struct port_settings *settings, const struct ib_port_info *info)
{
	const struct port_settings old = *settings;
	unsigned events = info->subnet_timeout & PI_CLIENT_REREGISTER ? PORT_EVENT_REREGISTER : 0;

	settings->gid_prefix = be64toh(info->gid_prefix);
	settings->lid = be16toh(info->lid);
	settings->lmc = (uint8_t)bits_get(info->protect_lmc, PI_LMC);
	settings->sm_lid = be16toh(info->sm_lid);
	settings->sm_sl = (uint8_t)bits_get(info->mtu_sm_sl, PI_SM_SL);
	if (settings->lid != old.lid || settings->lmc != old.lmc ||
	    settings->gid_prefix != old.gid_prefix)
		events |= PORT_EVENT_LID;
	if (settings->sm_lid != old.sm_lid || settings->sm_sl != old.sm_sl)
		events |= PORT_EVENT_MANAGER;
	return events;
}

/* A switch's port 0 has no link, and ignores the fields of one. */
static uint16_t set(struct port *port, struct agent_port *kept, const struct ib_port_info *info)
{
	unsigned events = 0;

	if ((port->number && !(sma_link_is_valid(port, info) && lanes_are_valid(port, info))) ||
	    (is_end_port(port) && !lids_are_valid(info)))
		return AGENT_INVALID;
	if (is_end_port(port)) {
		set_keys(port, kept, info);
		kept->subnet_timeout = info->subnet_timeout & PI_SUBNET_TIMEOUT;
		events = set_addresses(&port->settings, info);
	} else {
		set_switch_port(port, kept, info);
	}
	if (port->number) {
		kept->init_type_reply = (uint8_t)bits_get(info->reply_mtu_cap, PI_INIT_TYPE_REPLY);
		kept->error_thresholds = info->error_thresholds;
		set_lanes(port, info);
		sma_set_link(port, kept, info);
	}
	if (events)
		port_notify(port, events);
	return AGENT_OK;
}

uint16_t sma_port_info(const struct agent_call *call)
{
	struct port *port = call_port(call, call->modifier & MODIFIER_PORT_MASK);
	struct ib_port_info *info = call->answer;

	if (!port)
		return AGENT_INVALID;

	struct agent_port *kept = call_kept(call, port);
	uint16_t status = call->set ? set(port, kept, call->set) : AGENT_OK;

	info->local_port = call->arrival->number;
	sma_get_link(info, port, kept);
	get_lanes(info, port, kept);
	if (is_end_port(port))
		get_end_port(info, port, kept);
	if (call->hides_m_key)
		info->m_key = 0;
	return status;
}
