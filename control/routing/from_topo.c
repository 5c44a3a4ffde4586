#include "control/routing/from_topo.h"

#include "control/routing/builder.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

static void add_node(struct route_builder *builder, const struct topo *topo, uint32_t index,
		     uint32_t subnet, route_address_fn *address_of, void *context)
{
	const struct topo_node *node = &topo->nodes[index];

	if (node->type == TOPO_SWITCH) {
		if (node->ports[0].subnet == subnet)
			route_builder_add_switch(
				builder, node->guid,
				address_of((struct topo_end){ index, 0 }, context).lid,
				node->port_count);
		return;
	}
	for (unsigned port = 1; port <= node->port_count; port++) {
		if (node->ports[port].subnet != subnet)
			continue;
		struct route_address address =
			address_of((struct topo_end){ index, port }, context);
		route_builder_add_end_port(builder, node->ports[port].guid, address.lid,
					   address.lmc);
	}
}

static uint64_t guid_of(const struct topo *topo, struct topo_end end)
{
	const struct topo_node *node = &topo->nodes[end.node];

	return node->type == TOPO_SWITCH ? node->guid : node->ports[end.port].guid;
}

static uint8_t port_of(const struct topo *topo, struct topo_end end)
{
	return topo->nodes[end.node].type == TOPO_SWITCH ? end.port : ROUTE_AT_END_PORT;
}

struct route_graph *route_graph_from_topo(const struct topo *topo, uint32_t subnet,
					  route_address_fn *address_of, route_link_up_fn *link_up,
					  void *context, GError **error)
{
	struct route_builder *builder = route_builder_new();

	for (uint32_t node = 0; node < topo->node_count; node++)
		add_node(builder, topo, node, subnet, address_of, context);
	for (uint32_t i = 0; i < topo->cable_count; i++) {
		struct topo_end a = topo->cables[i].ends[0], b = topo->cables[i].ends[1];

		if (topo_port_at(topo, a)->subnet != subnet || !topo_cable_links(topo, i))
			continue;
		if (!link_up || (link_up(a, context) && link_up(b, context)))
			route_builder_add_cable(builder, guid_of(topo, a), port_of(topo, a),
						guid_of(topo, b), port_of(topo, b));
	}
	return route_builder_finish(builder, error);
}

struct topo_end route_place_in_topo(const struct route_graph *graph, struct route_place place,
				    const struct topo *topo)
{
	if (place.kind == ROUTE_SWITCH)
		return (struct topo_end){
			topo_node_by_guid(topo, graph->switches[place.index].guid), place.port
		};

	uint64_t guid = graph->end_ports[place.index].guid;
	struct topo_end end = { topo_node_by_guid(topo, guid), 1 };

	while (end.port < topo->nodes[end.node].port_count && topo_port_at(topo, end)->guid != guid)
		end.port++;
	return end;
}
