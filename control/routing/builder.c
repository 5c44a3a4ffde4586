#include "control/routing/builder.h"

#include <inttypes.h>

#include "dataplane/base/error.h"

#define GUID "0x%016" PRIx64

struct cable_end {
	uint64_t guid;
	uint8_t port;
};

struct cable {
	struct cable_end ends[2];
};

struct route_builder {
	GArray *switches;
	GArray *end_ports;
	GArray *cables;
};

struct route_builder *route_builder_new(void)
{
	struct route_builder *builder = g_new(struct route_builder, 1);

	builder->switches = g_array_new(false, false, sizeof(struct route_switch));
	builder->end_ports = g_array_new(false, false, sizeof(struct route_end_port));
	builder->cables = g_array_new(false, false, sizeof(struct cable));
	return builder;
}

void route_builder_add_switch(struct route_builder *builder, uint64_t guid, uint16_t lid,
			      uint8_t port_count)
{
	struct route_switch sw = { .guid = guid, .lid = lid, .port_count = port_count };

	g_array_append_val(builder->switches, sw);
}

void route_builder_add_end_port(struct route_builder *builder, uint64_t port_guid, uint16_t lid,
				uint8_t lmc)
{
	struct route_end_port end_port = { .guid = port_guid, .lid = lid, .lmc = lmc };

	g_array_append_val(builder->end_ports, end_port);
}

void route_builder_add_cable(struct route_builder *builder, uint64_t guid_a, uint8_t port_a,
			     uint64_t guid_b, uint8_t port_b)
{
	struct cable cable = { { { guid_a, port_a }, { guid_b, port_b } } };

	g_array_append_val(builder->cables, cable);
}

/* Switches and end ports both begin with their GUID. */
static int compare_guids(const void *a, const void *b)
{
	uint64_t guid_a = *(const uint64_t *)a, guid_b = *(const uint64_t *)b;

	return (guid_a > guid_b) - (guid_a < guid_b);
}

static void *take_sorted(GArray *array, uint32_t *count)
{
	g_array_sort(array, compare_guids);
	*count = array->len;
	return g_array_free(array, false);
}

static bool number_switch_ports(struct route_graph *graph, GError **error)
{
	for (uint32_t i = 0; i < graph->switch_count; i++) {
		struct route_switch *sw = &graph->switches[i];

		if (i > 0 && sw->guid == sw[-1].guid)
			return error_failed(error, "two switches have GUID " GUID, sw->guid);
		if (sw->port_count > ROUTE_MAX_PORTS)
			return error_failed(error, "switch " GUID " has more than %u ports",
					    sw->guid, ROUTE_MAX_PORTS);
		sw->first_port = graph->port_id_count;
		graph->port_id_count += sw->port_count + 1u;
	}
	graph->peers = g_new0(struct route_place, graph->port_id_count);
	return true;
}

static bool check_end_ports(const struct route_graph *graph, GError **error)
{
	for (uint32_t i = 0; i < graph->end_port_count; i++) {
		const struct route_end_port *port = &graph->end_ports[i];

		if (i > 0 && port->guid == port[-1].guid)
			return error_failed(error, "two ports have GUID " GUID, port->guid);
		if (port->lmc > ROUTE_MAX_LMC)
			return error_failed(error, "port " GUID " has LMC %u; the most is %u",
					    port->guid, port->lmc, ROUTE_MAX_LMC);
	}
	return true;
}

static uint64_t guid_at(const struct route_graph *graph, struct route_place place)
{
	return place.kind == ROUTE_SWITCH ? graph->switches[place.index].guid
					  : graph->end_ports[place.index].guid;
}

static bool claim_lids(struct route_graph *graph, struct route_place owner, unsigned base,
		       unsigned lmc, GError **error)
{
	for (unsigned lid = base; base && lid < base + (1u << lmc); lid++) {
		if (lid > ROUTE_MAX_LID)
			return error_failed(error, GUID " has LID 0x%x; unicast LIDs end at 0x%x",
					    guid_at(graph, owner), lid, ROUTE_MAX_LID);
		if (graph->owners[lid].kind != ROUTE_NOTHING)
			return error_failed(error, GUID " and " GUID " both have LID %u",
					    guid_at(graph, graph->owners[lid]),
					    guid_at(graph, owner), lid);
		graph->owners[lid] = owner;
		graph->top_lid = MAX(graph->top_lid, lid);
	}
	return true;
}

static bool index_lids(struct route_graph *graph, GError **error)
{
	graph->owners = g_new0(struct route_place, ROUTE_MAX_LID + 1);
	for (uint32_t i = 0; i < graph->switch_count; i++) {
		struct route_place owner = { .index = i, .kind = ROUTE_SWITCH };

		if (!claim_lids(graph, owner, graph->switches[i].lid, 0, error))
			return false;
	}
	for (uint32_t i = 0; i < graph->end_port_count; i++) {
		struct route_place owner = { .index = i, .kind = ROUTE_END_PORT };

		if (!claim_lids(graph, owner, graph->end_ports[i].lid, graph->end_ports[i].lmc,
				error))
			return false;
	}
	graph->owners = g_renew(struct route_place, graph->owners, graph->top_lid + 1u);
	return true;
}

static bool locate(const struct route_graph *graph, struct cable_end end, struct route_place *place,
		   GError **error)
{
	bool on_switch = end.port != ROUTE_AT_END_PORT;

	place->kind = on_switch ? ROUTE_SWITCH : ROUTE_END_PORT;
	place->port = end.port;
	place->index = on_switch ? route_graph_find_switch(graph, end.guid)
				 : route_graph_find_end_port(graph, end.guid);
	if (place->index == ROUTE_NO_INDEX)
		return error_failed(error, "a cable leads to the unknown %s " GUID,
				    on_switch ? "switch" : "port", end.guid);
	if (on_switch && end.port > graph->switches[place->index].port_count)
		return error_failed(error, "switch " GUID " has no port %u", end.guid, end.port);
	return true;
}

static bool plug(struct route_graph *graph, struct route_place here, struct route_place there,
		 GError **error)
{
	bool on_switch = here.kind == ROUTE_SWITCH;
	struct route_place *peer =
		on_switch ? &graph->peers[route_port_id(graph, here.index, here.port)]
			  : &graph->end_ports[here.index].peer;

	if (route_place_equal(*peer, there))
		return true;
	if (peer->kind != ROUTE_NOTHING && on_switch)
		return error_failed(error, "port %u of switch " GUID " has two cables", here.port,
				    guid_at(graph, here));
	if (peer->kind != ROUTE_NOTHING)
		return error_failed(error, "port " GUID " has two cables", guid_at(graph, here));
	*peer = there;
	if (on_switch && there.kind == ROUTE_END_PORT)
		graph->switches[here.index].end_port_count++;
	return true;
}

static bool lay_cables(struct route_graph *graph, const GArray *cables, GError **error)
{
	for (unsigned i = 0; i < cables->len; i++) {
		const struct cable *cable = &g_array_index(cables, struct cable, i);
		struct route_place a, b;

		if (!locate(graph, cable->ends[0], &a, error) ||
		    !locate(graph, cable->ends[1], &b, error) || !plug(graph, a, b, error) ||
		    !plug(graph, b, a, error))
			return false;
	}
	return true;
}

struct route_graph *route_builder_finish(struct route_builder *builder, GError **error)
{
	g_autoptr(route_graph) graph = g_new0(struct route_graph, 1);
	g_autoptr(GArray) cables = builder->cables;

	graph->switches = take_sorted(builder->switches, &graph->switch_count);
	graph->end_ports = take_sorted(builder->end_ports, &graph->end_port_count);
	g_free(builder);
	if (!number_switch_ports(graph, error) || !check_end_ports(graph, error) ||
	    !index_lids(graph, error) || !lay_cables(graph, cables, error))
		return NULL;
	return g_steal_pointer(&graph);
}
