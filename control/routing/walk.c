#include "control/routing/walk.h"

const char *route_outcome_text(enum route_outcome outcome)
{
	static const char *const texts[] = {
		[ROUTE_DELIVERED] = "delivered",
		[ROUTE_NO_LID] = "no LID is assigned",
		[ROUTE_NO_ENTRY] = "the table has no entry for the LID",
		[ROUTE_NO_CABLE] = "the output port has no active link",
		[ROUTE_WRONG_DESTINATION] = "the path ends at a port that does not have the LID",
		[ROUTE_FORWARDING_LOOP] = "the tables send the packet round in a loop",
	};

	return texts[outcome];
}

/* What becomes of a packet for `dlid` that is put on the cable to `peer`. */
static enum route_outcome cross(const struct route_graph *graph, struct route_place peer,
				uint16_t dlid, struct route_place *next)
{
	if (peer.kind == ROUTE_NOTHING)
		return ROUTE_NO_CABLE;
	if (peer.kind == ROUTE_SWITCH) {
		*next = peer;
		return ROUTE_DELIVERED;
	}
	return route_place_equal(peer, route_lid_owner(graph, dlid)) ? ROUTE_DELIVERED
								     : ROUTE_WRONG_DESTINATION;
}

enum route_outcome route_step(const struct route_graph *graph, const struct route_tables *tables,
			      uint32_t sw, uint16_t dlid, struct route_place *next)
{
	return route_step_by(graph, sw, route_lookup(tables, sw, dlid), dlid, next);
}

enum route_outcome route_step_by(const struct route_graph *graph, uint32_t sw, uint8_t port,
				 uint16_t dlid, struct route_place *next)
{
	*next = (struct route_place){ 0 };
	if (port == ROUTE_NO_PORT)
		return ROUTE_NO_ENTRY;
	if (port == 0)
		return graph->switches[sw].lid == dlid ? ROUTE_DELIVERED : ROUTE_WRONG_DESTINATION;
	if (port > graph->switches[sw].port_count)
		return ROUTE_NO_CABLE;
	return cross(graph, route_peer(graph, sw, port), dlid, next);
}

static bool has_crossed(const GArray *hops, unsigned first, uint32_t sw)
{
	for (unsigned i = first; i < hops->len; i++)
		if (g_array_index(hops, struct route_hop, i).sw == sw)
			return true;
	return false;
}

enum route_outcome route_walk(const struct route_graph *graph, const struct route_tables *tables,
			      uint16_t slid, uint16_t dlid, GArray *hops)
{
	struct route_place source = route_lid_owner(graph, slid), at = { 0 };
	struct route_place destination = route_lid_owner(graph, dlid);
	enum route_outcome outcome = ROUTE_DELIVERED;
	unsigned first = hops->len;

	if (source.kind == ROUTE_NOTHING || destination.kind == ROUTE_NOTHING)
		return ROUTE_NO_LID;
	if (source.kind == ROUTE_SWITCH)
		at = source;
	else if (!route_place_equal(source, destination))
		outcome = cross(graph, graph->end_ports[source.index].peer, dlid, &at);
	while (at.kind == ROUTE_SWITCH) {
		struct route_hop hop = { at.index, at.port, route_lookup(tables, at.index, dlid) };

		if (has_crossed(hops, first, hop.sw))
			return ROUTE_FORWARDING_LOOP;
		g_array_append_val(hops, hop);
		outcome = route_step(graph, tables, hop.sw, dlid, &at);
	}
	return outcome;
}
