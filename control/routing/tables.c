#include "control/routing/tables.h"

#include <string.h>

struct route_tables *route_tables_new(const struct route_graph *graph)
{
	uint32_t size = (graph->top_lid / ROUTE_BLOCK_SIZE + 1) * ROUTE_BLOCK_SIZE;
	size_t entries = (size_t)size * graph->switch_count;
	struct route_tables *tables = g_malloc(sizeof(*tables) + entries);

	tables->size = size;
	memset(tables->ports, ROUTE_NO_PORT, entries);
	return tables;
}

void route_tables_free(struct route_tables *tables)
{
	g_free(tables);
}
