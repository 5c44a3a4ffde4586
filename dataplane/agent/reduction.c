/* ReductionTree, by which the manager fills a switch's table of trees. */
#include "dataplane/agent/internal.h"
#include "dataplane/reduce/reducer.h"
#include "dataplane/switch/switch.h"

uint16_t sma_reduction_tree(const struct agent_call *call)
{
	unsigned entry = call->modifier >> REDUCE_ENTRY_SHIFT;
	unsigned block = call->modifier % (1u << REDUCE_ENTRY_SHIFT);
	struct ib_switch *sw = switch_of(call->node);

	if (!sw->reducer)
		sw->reducer = reducer_create(call->node);
	if (call->set && !reducer_set(sw->reducer, entry, block, call->set))
		return AGENT_INVALID;
	return reducer_get(sw->reducer, entry, block, call->answer) ? AGENT_OK : AGENT_INVALID;
}
