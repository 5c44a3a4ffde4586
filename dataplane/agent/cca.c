/* The congestion control agent: the settings by which switches mark and adapters slow down. */
#include "dataplane/adapter/throttle.h"
#include "dataplane/agent/internal.h"
#include "dataplane/switch/marking.h"

static uint16_t class_port_info(const struct agent_call *call)
{
	const struct umad_class_port_info info = {
		.base_ver = UMAD_BASE_VERSION,
		.class_ver = MAD_CC_CLASS_VERSION,
		.cap_mask2_resp_time = htobe32(AGENT_RESPONSE_TIME),
	};

	memcpy(call->answer, &info, sizeof(info));
	return AGENT_OK;
}

/* The one capability, credit starvation, is missing. */
static uint16_t info(const struct agent_call *call)
{
	*(struct cc_info *)call->answer = (struct cc_info){
		.table_blocks = call_is_to_switch(call) ? 0 : THROTTLE_TABLE_BLOCKS,
	};
	return AGENT_OK;
}

static uint16_t key_info(const struct agent_call *call)
{
	struct cc_key_info *kept = &call_kept(call, call_port(call, 0))->cc_key;

	if (call->set)
		*kept = *(const struct cc_key_info *)call->set;
	*(struct cc_key_info *)call->answer = *kept;
	return AGENT_OK;
}

static uint16_t timestamp(const struct agent_call *call)
{
	be32_t now = cc_timestamp(node_now(call->node));

	memcpy(call->answer, &now, sizeof(now));
	return AGENT_OK;
}

/* Reading a log empties it. */
static uint16_t switch_log(const struct agent_call *call)
{
	struct marking *marking = marking_of(switch_of(call->node));

	marking->log.type = CC_LOG_OF_SWITCH;
	marking->log.timestamp = cc_timestamp(node_now(call->node));
	*(struct cc_switch_log *)call->answer = marking->log;
	marking->log = (struct cc_switch_log){ 0 };
	return AGENT_OK;
}

static uint16_t ca_log(const struct agent_call *call)
{
	struct throttle *throttle = throttle_of(call->arrival);

	throttle->log.type = CC_LOG_OF_CA;
	throttle->log.timestamp = cc_timestamp(node_now(call->node));
	*(struct cc_ca_log *)call->answer = throttle->log;
	throttle->log = (struct cc_ca_log){ 0 };
	return AGENT_OK;
}

static void change_rule(struct marking_rule *rule, const struct cc_switch_setting *set)
{
	if (be32toh(set->control_map) & CC_HAS_THRESHOLD) {
		rule->threshold = (uint8_t)bits_get(set->threshold, CC_THRESHOLD);
		rule->packet_blocks = set->packet_blocks;
	}
	if (be32toh(set->control_map) & CC_HAS_MARKING_RATE)
		rule->rate = be16toh(set->marking_rate);
}

static uint16_t switch_setting(const struct agent_call *call)
{
	struct marking *marking = marking_of(switch_of(call->node));
	const struct cc_switch_setting *set = call->set;

	if (set) {
		if (be32toh(set->control_map) & CC_HAS_VICTIM_MASK)
			marking->victims = set->victims;
		change_rule(&marking->common, set);
		node_foreach_port(port, call->node)
			change_rule(&marking->rules[port->number], set);
	}
	*(struct cc_switch_setting *)call->answer = (struct cc_switch_setting){
		.control_map = htobe32(CC_HAS_VICTIM_MASK | CC_HAS_THRESHOLD | CC_HAS_MARKING_RATE),
		.victims = marking->victims,
		.threshold = bits_of(CC_THRESHOLD, marking->common.threshold),
		.packet_blocks = marking->common.packet_blocks,
		.marking_rate = htobe16(marking->common.rate),
	};
	return AGENT_OK;
}

static void exchange_rule(struct marking_rule *rule, const struct cc_port_setting *set,
			  struct cc_port_setting *answer)
{
	if (set && (set->control & (CC_PORT_VALID | CC_PORT_STARVATION)) == CC_PORT_VALID)
		*rule = (struct marking_rule){ set->control & CC_PORT_THRESHOLD, set->packet_blocks,
					       be16toh(set->marking_rate) };
	*answer = (struct cc_port_setting){ CC_PORT_VALID | rule->threshold, rule->packet_blocks,
					    htobe16(rule->rate) };
}

static uint16_t switch_port_setting(const struct agent_call *call)
{
	struct marking *marking = marking_of(switch_of(call->node));
	unsigned last = call->node->identity.port_count, first = call->modifier * CC_PORT_BLOCK;
	const struct cc_port_setting *set = call->set;
	struct cc_port_setting *answer = call->answer;

	if (call->modifier > last / CC_PORT_BLOCK)
		return AGENT_INVALID;
	for (unsigned i = 0; i < CC_PORT_BLOCK && first + i <= last; i++)
		exchange_rule(&marking->rules[first + i], set ? &set[i] : NULL, &answer[i]);
	return AGENT_OK;
}

static uint16_t ca_setting(const struct agent_call *call)
{
	struct cc_ca_setting *setting = &throttle_of(call->arrival)->setting;
	const struct cc_ca_setting *set = call->set;

	if (set) {
		setting->port_control = set->port_control;
		setting->control_map |= set->control_map;
		for (unsigned sl = 0; sl < IB_SL_COUNT; sl++)
			if (be16toh(set->control_map) >> sl & 1)
				setting->sls[sl] = set->sls[sl];
	}
	*(struct cc_ca_setting *)call->answer = *setting;
	return AGENT_OK;
}

static uint16_t table(const struct agent_call *call)
{
	const struct cc_table_block *set = call->set;
	struct cc_table_block *answer = call->answer;

	if (call->modifier >= THROTTLE_TABLE_BLOCKS ||
	    (set && be16toh(set->ccti_limit) >= THROTTLE_TABLE_SIZE))
		return AGENT_INVALID;

	struct throttle *throttle = throttle_of(call->arrival);
	uint16_t *entries = &throttle->table[(size_t)call->modifier * CC_TABLE_BLOCK];

	if (set)
		throttle->ccti_limit = be16toh(set->ccti_limit);
	answer->ccti_limit = htobe16(throttle->ccti_limit);
	for (unsigned i = 0; i < CC_TABLE_BLOCK; i++) {
		if (set)
			entries[i] = be16toh(set->entries[i]);
		answer->entries[i] = htobe16(entries[i]);
	}
	return AGENT_OK;
}

static const struct agent_attribute attributes[] = {
	{ UMAD_ATTR_CLASS_PORT_INFO, OF_ALL(class_port_info), .is_read_only = true },
	{ CC_ATTR_INFO, OF_ALL(info), .is_read_only = true },
	{ CC_ATTR_KEY_INFO, OF_ALL(key_info) },
	{ CC_ATTR_LOG, .of_switch = switch_log, .of_adapter = ca_log, .is_read_only = true },
	{ CC_ATTR_SWITCH_SETTING, .of_switch = switch_setting },
	{ CC_ATTR_SWITCH_PORT_SETTING, .of_switch = switch_port_setting },
	{ CC_ATTR_CA_SETTING, .of_adapter = ca_setting },
	{ CC_ATTR_TABLE, .of_adapter = table },
	{ CC_ATTR_TIMESTAMP, OF_ALL(timestamp), .is_read_only = true },
	{ 0 },
};

bool cca_admits(struct agent *agent, const struct port *arrival, const union mad *mad)
{
	struct cc_key_info *kept = &agent_end_port(agent, arrival)->cc_key;

	if (!kept->key || kept->key == mad->cc.key ||
	    (mad->header.method == UMAD_METHOD_GET &&
	     !(kept->protect & CC_KEY_PROTECT && mad_attribute(mad) == CC_ATTR_KEY_INFO)))
		return true;
	kept->violations = cc_count_one(kept->violations);
	return false;
}

uint16_t cca_serve(struct agent *agent, struct port *arrival, union mad *mad)
{
	const union mad request = *mad;
	const struct agent_call call = {
		.agent = agent,
		.node = agent->node,
		.arrival = arrival,
		.modifier = mad_modifier(mad),
		.set = mad->header.method == UMAD_METHOD_SET ? request.cc.data : NULL,
		/* The log is too long for the data alone, and starts before it. */
		.answer = mad_attribute(mad) == CC_ATTR_LOG
				  ? mad->bytes + offsetof(union mad, cc.log)
				  : mad->cc.data,
	};

	mad->cc = (struct mad_cc){ .header = request.header, .key = request.cc.key };
	return call_attribute(&call, attributes, mad_attribute(mad));
}
