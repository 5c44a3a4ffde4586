/* One linear forwarding table for each switch of a graph. */
#pragma once

#include "control/routing/graph.h"

#define ROUTE_NO_PORT 0xff
#define ROUTE_BLOCK_SIZE 64

typedef struct route_tables {
	uint32_t size; /* of each table: whole blocks, enough for the graph's top LID */
	struct route_groups *groups; /* which it owns; NULL unless routing is adaptive */
	uint8_t ports[];
} route_tables;

/* Every entry starts as ROUTE_NO_PORT. */
struct route_tables *route_tables_new(const struct route_graph *graph);
void route_tables_free(struct route_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_tables, route_tables_free)

/* The output ports of switch `sw`, by LID. */
static inline uint8_t *route_table(struct route_tables *tables, uint32_t sw)
{
	return &tables->ports[(size_t)sw * tables->size];
}

static inline uint8_t route_lookup(const struct route_tables *tables, uint32_t sw, uint16_t lid)
{
	return lid < tables->size ? tables->ports[(size_t)sw * tables->size + lid] : ROUTE_NO_PORT;
}
