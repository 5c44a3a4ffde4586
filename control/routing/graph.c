#include "control/routing/graph.h"

#include <assert.h>
#include <stddef.h>

static_assert(offsetof(struct route_switch, guid) == 0, "find() expects the GUID first");
static_assert(offsetof(struct route_end_port, guid) == 0, "find() expects the GUID first");

static uint32_t find(const void *items, uint32_t count, size_t size, uint64_t guid)
{
	uint32_t low = 0, high = count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const uint64_t *found = (const void *)((const char *)items + middle * size);

		if (*found == guid)
			return middle;
		if (*found < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return ROUTE_NO_INDEX;
}

uint32_t route_graph_find_switch(const struct route_graph *graph, uint64_t guid)
{
	return find(graph->switches, graph->switch_count, sizeof(*graph->switches), guid);
}

uint32_t route_graph_find_end_port(const struct route_graph *graph, uint64_t guid)
{
	return find(graph->end_ports, graph->end_port_count, sizeof(*graph->end_ports), guid);
}

void route_graph_free(struct route_graph *graph)
{
	if (!graph)
		return;
	g_free(graph->switches);
	g_free(graph->end_ports);
	g_free(graph->peers);
	g_free(graph->owners);
	g_free(graph);
}
