#include "control/routing/groups.h"

#include <string.h>

struct route_groups *route_groups_new(uint32_t switch_count, uint32_t size)
{
	struct route_groups *groups = g_new(struct route_groups, 1);

	*groups = (struct route_groups){
		.switch_count = switch_count,
		.size = size,
		.masks = g_new(GArray *, switch_count),
		.numbers = g_malloc0_n(switch_count, size),
	};
	for (uint32_t sw = 0; sw < switch_count; sw++)
		groups->masks[sw] =
			g_array_set_size(g_array_new(false, true, sizeof(struct ib_port_mask)), 1);
	return groups;
}

void route_groups_free(struct route_groups *groups)
{
	if (!groups)
		return;
	for (uint32_t sw = 0; sw < groups->switch_count; sw++)
		g_array_unref(groups->masks[sw]);
	g_free(groups->masks);
	g_free(groups->numbers);
	g_free(groups);
}

uint8_t route_groups_number(struct route_groups *groups, uint32_t sw,
			    const struct ib_port_mask *mask)
{
	GArray *masks = groups->masks[sw];

	for (unsigned number = 0; number < masks->len; number++)
		if (!memcmp(route_group_mask(groups, sw, (uint8_t)number), mask, sizeof(*mask)))
			return (uint8_t)number;
	if (masks->len == ADAPTIVE_GROUP_COUNT)
		return ADAPTIVE_NO_GROUP;
	g_array_append_vals(masks, mask, 1);
	return (uint8_t)(masks->len - 1);
}

static void give_to_end_ports(const struct route_graph *graph, uint32_t target, uint8_t *numbers,
			      uint8_t number)
{
	for (unsigned port = 1; port <= graph->switches[target].port_count; port++) {
		struct route_place peer = route_peer(graph, target, port);
		const struct route_end_port *end_port =
			peer.kind == ROUTE_END_PORT ? &graph->end_ports[peer.index] : NULL;

		if (end_port && end_port->lid)
			memset(&numbers[end_port->lid], number, 1u << end_port->lmc);
	}
}

void route_groups_add_target(struct route_groups *groups, const struct route_choices *choices)
{
	const struct route_graph *graph = choices->net->graph;
	uint32_t target = choices->order[0];

	for (uint32_t i = 1; graph->switches[target].end_port_count && i < choices->count; i++) {
		uint32_t sw = choices->order[i];
		struct ib_port_mask mask = { 0 };

		if (choices->port_counts[sw] < 2)
			continue;
		for (unsigned choice = 0; choice < choices->port_counts[sw]; choice++)
			ib_port_mask_add(&mask, route_choices_at(choices, sw)[choice]);
		give_to_end_ports(graph, target, route_group_numbers(groups, sw),
				  route_groups_number(groups, sw, &mask));
	}
}
