#include "control/routing/tables.h"

#include <string.h>

#include "control/routing/groups.h"

struct route_tables *route_tables_new(const struct route_graph *graph)
{
	uint32_t size = (graph->top_lid / ROUTE_BLOCK_SIZE + 1) * ROUTE_BLOCK_SIZE;
	size_t entries = (size_t)size * graph->switch_count;
	struct route_tables *tables = g_malloc(sizeof(*tables) + entries);

	tables->size = size;
	tables->groups = NULL;
	memset(tables->ports, ROUTE_NO_PORT, entries);
	return tables;
}

void route_tables_free(struct route_tables *tables)
{
	if (tables)
		route_groups_free(tables->groups);
	g_free(tables);
}
