#include "control/routing/routed.h"

#include "control/routing/from_topo.h"
#include "dataplane/base/error.h"
#include "topo/graph.h"
#include "topo/speeds.h"

static struct route_address next_address(struct topo_end end G_GNUC_UNUSED, void *last_lid)
{
	return (struct route_address){ .lid = ++*(uint16_t *)last_lid };
}

static bool route_subnet(struct routed_topo *routed, uint32_t index, enum route_engine engine,
			 uint64_t *entries, GError **error)
{
	struct routed_subnet *subnet = &routed->subnets[index];
	uint16_t last_lid = 0;

	subnet->graph =
		route_graph_from_topo(routed->topo, index, next_address, NULL, &last_lid, error);
	if (!subnet->graph)
		return false;
	*entries += (uint64_t)subnet->graph->switch_count * last_lid;
	if (*entries > ROUTED_MAX_ENTRIES)
		return error_input(error,
				   "the forwarding tables would have more than %" G_GUINT64_FORMAT
				   " entries; compare the cabling alone",
				   ROUTED_MAX_ENTRIES);
	subnet->plan = route_compute(subnet->graph, engine);
	return true;
}

static void count_host_ports(struct routed_topo *routed)
{
	const struct topo *topo = routed->topo;

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned rail = 0; rail < host->interface_count; rail++)
			if (topo_port_links(topo, host->interfaces[rail].end))
				routed->subnets[host->interfaces[rail].subnet].host_ports++;
}

struct routed_topo *routed_new(const struct topo *topo, enum route_engine engine, GError **error)
{
	g_autoptr(routed_topo) routed = g_new(struct routed_topo, 1);
	uint64_t entries = 0;

	*routed = (struct routed_topo){ topo, g_new0(struct routed_subnet, topo->subnet_count),
					topo_new_indices(topo->node_count) };
	count_host_ports(routed);
	for (uint32_t sw = 0; sw < topo->node_count; sw++) {
		uint32_t index = topo->nodes[sw].ports[0].subnet;

		if (topo->nodes[sw].type != TOPO_SWITCH || routed->subnets[index].host_ports < 2)
			continue;
		if (!routed->subnets[index].graph &&
		    !route_subnet(routed, index, engine, &entries, error))
			return NULL;
		routed->switches[sw] =
			route_graph_find_switch(routed->subnets[index].graph, topo->nodes[sw].guid);
	}
	return g_steal_pointer(&routed);
}

void routed_free(struct routed_topo *routed)
{
	for (uint32_t i = 0; i < routed->topo->subnet_count; i++) {
		route_plan_free(routed->subnets[i].plan);
		route_graph_free(routed->subnets[i].graph);
	}
	g_free(routed->subnets);
	g_free(routed->switches);
	g_free(routed);
}

uint16_t routed_lid(const struct routed_topo *routed, struct topo_end end)
{
	const struct topo_port *port = topo_port_at(routed->topo, end);
	const struct route_graph *graph = routed->subnets[port->subnet].graph;

	return graph->end_ports[route_graph_find_end_port(graph, port->guid)].lid;
}
