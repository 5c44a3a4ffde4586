/* The SMA's attributes for adaptive routing. */
#include "dataplane/switch/adaptive.h"

#include "dataplane/adapter/adapter.h"
#include "dataplane/agent/internal.h"

uint16_t sma_adaptive_info(const struct agent_call *call)
{
	struct adapter_port *end = adapter_port_of(call->arrival);
	const struct adaptive_info *set = call->set;

	if (set)
		end->is_adaptive = set->is_enabled;
	*(struct adaptive_info *)call->answer = (struct adaptive_info){ end->is_adaptive };
	return AGENT_OK;
}

uint16_t sma_adaptive_groups(const struct agent_call *call)
{
	struct ib_switch *sw = switch_of(call->node);
	const struct adaptive_group_block *set = call->set;
	struct adaptive_group_block *answer = call->answer;

	if (call->modifier >= ADAPTIVE_GROUP_COUNT / ADAPTIVE_GROUP_BLOCK)
		return AGENT_INVALID;
	for (unsigned i = 0; i < ADAPTIVE_GROUP_BLOCK; i++) {
		uint8_t number = (uint8_t)(call->modifier * ADAPTIVE_GROUP_BLOCK + i);

		if (set)
			adaptive_set_group(sw, number, &set->groups[i]);
		answer->groups[i] = adaptive_group_mask(sw, number);
	}
	return AGENT_OK;
}

uint16_t sma_adaptive_lids(const struct agent_call *call)
{
	struct ib_switch *sw = switch_of(call->node);
	uint16_t first_lid = (uint16_t)(call->modifier * SMP_LFT_BLOCK);
	uint8_t *answer = call->answer;

	if (call->modifier > IB_LID_UNICAST_MAX / SMP_LFT_BLOCK)
		return AGENT_INVALID;
	if (call->set)
		adaptive_set_lids(sw, first_lid, call->set, SMP_LFT_BLOCK);
	for (unsigned i = 0; i < SMP_LFT_BLOCK; i++)
		answer[i] = adaptive_number_of(sw, (uint16_t)(first_lid + i));
	return AGENT_OK;
}
