/* A whole topology in virtual time, cabled, with its ports in Init and its tables empty. */
#pragma once

#include "dataplane/virtual/world.h"
#include "topo/model.h"

struct virtual_fabric {
	struct world world;
	const struct topo *topo;
	struct node **nodes; /* as numbered in the topology */
};

/* `topo` must outlast it. */
void virtual_fabric_init(struct virtual_fabric *fabric, const struct topo *topo);
/* The clients of its adapters must be gone. */
void virtual_fabric_clear(struct virtual_fabric *fabric);

void virtual_fabric_connect(struct virtual_fabric *fabric, uint32_t cable);
/* The same for a cable that differs from the topology's. */
void virtual_fabric_lay(struct virtual_fabric *fabric, const struct topo_cable *plan);
/* Makes anew a node that has no cable and no client. Only its counters go on. */
void virtual_fabric_renew(struct virtual_fabric *fabric, uint32_t index);
/* Ethernet is active and routed from the start. This routes it over the links that are up now. */
void virtual_fabric_reroute(struct virtual_fabric *fabric);

static inline struct port *virtual_fabric_port(const struct virtual_fabric *fabric,
					       struct topo_end end)
{
	return &fabric->nodes[end.node]->ports[end.port];
}

static inline struct topo_end virtual_fabric_end(const struct virtual_fabric *fabric,
						 const struct port *port)
{
	return (struct topo_end){
		(uint32_t)((struct node **)port->node->driver_state - fabric->nodes), port->number
	};
}
