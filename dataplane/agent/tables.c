/* The SMA's tables, which are read and written a block at a time. */
#include "dataplane/agent/internal.h"
#include "dataplane/switch/adaptive.h"

static_assert((int)PORT_PKEYS == SMP_PKEY_BLOCK, "the P_Key table is one block");

enum {
	VL_MASK = 0x0f,
};

struct arbitration_block {
	struct {
		uint8_t vl, weight;
	} entries[SMP_VL_ARBITRATION_BLOCK];
} WIRE;

/* Only a switch looks at the port number in these modifiers. */
static struct port *table_port(const struct agent_call *call, unsigned number)
{
	return call_port(call, call_is_to_switch(call) ? number : 0);
}

static void set_pkeys(struct port *port, const struct ib_pkey_block *block)
{
	bool changed = false;

	for (unsigned i = 0; i < PORT_PKEYS; i++) {
		changed |= port->settings.pkeys[i] != be16toh(block->pkeys[i]);
		port->settings.pkeys[i] = be16toh(block->pkeys[i]);
	}
	if (changed)
		port_notify(port, PORT_EVENT_PKEYS);
}

uint16_t sma_pkey_table(const struct agent_call *call)
{
	struct port *port = table_port(call, call->modifier >> 16);
	struct ib_pkey_block *answer = call->answer;

	if (!port || call->modifier & UINT16_MAX)
		return AGENT_INVALID;
	if (call->set)
		set_pkeys(port, call->set);
	for (unsigned i = 0; i < PORT_PKEYS; i++)
		answer->pkeys[i] = htobe16(port->settings.pkeys[i]);
	return AGENT_OK;
}

/* Two SLs share a byte, the even one above. */
static unsigned sl_mask(unsigned sl)
{
	return sl % 2 ? VL_MASK : VL_MASK << 4;
}

static void set_sl_to_vl(const struct agent_call *call, const struct port *named, unsigned input)
{
	uint32_t wildcards = call_is_to_switch(call) ? call->modifier : 0;
	unsigned last_port = call->node->identity.port_count;
	bool all_outputs = wildcards & SMP_SL_TO_VL_ALL_OUTPUTS;
	bool all_inputs = wildcards & SMP_SL_TO_VL_ALL_INPUTS;
	const uint8_t *set = call->set;

	for (unsigned out = all_outputs ? 0 : named->number;
	     out <= (all_outputs ? last_port : named->number); out++)
		for (unsigned sl = 0; sl < IB_SL_COUNT; sl++)
			port_map_sl(&call->node->ports[out], all_inputs ? PORT_ALL_INPUTS : input,
				    sl, bits_get(set[sl / 2], sl_mask(sl)));
}

uint16_t sma_sl_to_vl_table(const struct agent_call *call)
{
	struct port *output = table_port(call, call->modifier & UINT8_MAX);
	unsigned input = call_is_to_switch(call) ? call->modifier >> 8 & UINT8_MAX : 0;
	uint8_t *answer = call->answer;

	if (!output || input > call->node->identity.port_count)
		return AGENT_INVALID;
	if (call->set)
		set_sl_to_vl(call, output, input);
	for (unsigned sl = 0; sl < IB_SL_COUNT; sl++)
		bits_set(&answer[sl / 2], sl_mask(sl), port_vl_of(output, input, sl));
	return AGENT_OK;
}

uint16_t sma_vl_arbitration_table(const struct agent_call *call)
{
	struct port *port = table_port(call, call->modifier & UINT16_MAX);
	unsigned block = call->modifier >> 16;
	const struct arbitration_block *set = call->set;
	struct arbitration_block *answer = call->answer;

	if (!port || (block != SMP_ARBITRATION_LOW_BLOCK && block != SMP_ARBITRATION_HIGH_BLOCK))
		return AGENT_INVALID;

	struct arbiter_entry *entries = block == SMP_ARBITRATION_LOW_BLOCK
						? port->arbiter.low.entries
						: port->arbiter.high.entries;

	for (unsigned i = 0; i < ARBITER_ENTRIES; i++) {
		if (set)
			entries[i] = (struct arbiter_entry){ set->entries[i].vl & VL_MASK,
							     set->entries[i].weight };
		answer->entries[i].vl = entries[i].vl;
		answer->entries[i].weight = entries[i].weight;
	}
	return AGENT_OK;
}

uint16_t sma_linear_table(const struct agent_call *call)
{
	struct ib_switch *sw = switch_of(call->node);
	uint16_t first_lid = (uint16_t)(call->modifier * SMP_LFT_BLOCK);
	uint8_t *answer = call->answer;

	if (call->modifier > IB_LID_UNICAST_MAX / SMP_LFT_BLOCK)
		return AGENT_INVALID;
	if (call->set) {
		memcpy(switch_lft_entries(sw, first_lid, SMP_LFT_BLOCK), call->set, SMP_LFT_BLOCK);
		/* Groups are safe only beside the routes that they were made for. */
		adaptive_set_lids(sw, first_lid, NULL, SMP_LFT_BLOCK);
	}
	for (unsigned i = 0; i < SMP_LFT_BLOCK; i++)
		answer[i] = switch_lft_port(sw, (uint16_t)(first_lid + i));
	return AGENT_OK;
}

/* Bits for ports that the switch does not have are dropped. */
static void set_multicast(struct ib_switch *sw, uint16_t first_mlid, unsigned first_port,
			  const struct ib_mft_block *block)
{
	struct port_mask *masks = switch_mft_entries(sw, first_mlid, SMP_MFT_BLOCK);
	unsigned ports = MIN(sw->node.identity.port_count + 1 - first_port, SMP_MFT_POSITION_PORTS);
	uint64_t present = (UINT64_C(1) << ports) - 1;

	for (unsigned i = 0; i < SMP_MFT_BLOCK; i++) {
		uint64_t *word = &masks[i].words[first_port / 64];

		*word &= ~(present << first_port % 64);
		*word |= (be16toh(block->masks[i]) & present) << first_port % 64;
	}
}

uint16_t sma_multicast_table(const struct agent_call *call)
{
	struct ib_switch *sw = switch_of(call->node);
	unsigned first_port = (call->modifier >> SMP_MFT_POSITION_SHIFT) * SMP_MFT_POSITION_PORTS;
	uint16_t first_mlid =
		IB_LID_MULTICAST_BASE + (call->modifier & SMP_MFT_BLOCK_MASK) * SMP_MFT_BLOCK;
	struct ib_mft_block *answer = call->answer;

	if (first_port > call->node->identity.port_count)
		return AGENT_INVALID;
	if (call->set)
		set_multicast(sw, first_mlid, first_port, call->set);
	for (unsigned i = 0; i < SMP_MFT_BLOCK; i++) {
		const struct port_mask *mask = switch_mft_ports(sw, (uint16_t)(first_mlid + i));

		answer->masks[i] = htobe16(port_mask_position(mask, first_port));
	}
	return AGENT_OK;
}
