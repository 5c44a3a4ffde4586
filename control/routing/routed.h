/* A topology with every subnet routed, as its subnet managers would. */
#pragma once

#include "control/routing/engine.h"
#include "topo/model.h"

/* Switches times LIDs, which bounds both time and memory. fat-tree:k=56 has 187 million. */
#define ROUTED_MAX_ENTRIES (UINT64_C(1) << 28)

/* Both are NULL for a subnet with no two host ports, or no switch. */
struct routed_subnet {
	struct route_graph *graph;
	struct route_plan *plan;
	uint32_t host_ports; /* whose cables link */
};

typedef struct routed_topo {
	const struct topo *topo;
	struct routed_subnet *subnets;
	uint32_t *switches; /* by node: its index in the graph of its subnet */
} routed_topo;

/* LIDs are given out afresh, one for each port. */
struct routed_topo *routed_new(const struct topo *topo, enum route_engine engine, GError **error);
void routed_free(struct routed_topo *routed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(routed_topo, routed_free)

/* Of a cabled host port whose subnet has a graph. */
uint16_t routed_lid(const struct routed_topo *routed, struct topo_end end);

static inline uint8_t routed_port(const struct routed_topo *routed, uint32_t sw, uint16_t lid)
{
	const struct routed_subnet *subnet =
		&routed->subnets[routed->topo->nodes[sw].ports[0].subnet];

	return route_lookup(subnet->plan->tables, routed->switches[sw], lid);
}
