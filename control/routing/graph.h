/*
 * A subnet as routing sees it: GUIDs, LIDs and cables, with no names. It never changes once built
 * (builder.h), so any number of threads may read it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ROUTE_MAX_PORTS 254
#define ROUTE_MAX_LID 0xbfff
#define ROUTE_MAX_LMC 7
#define ROUTE_NO_INDEX UINT32_MAX

enum route_kind {
	ROUTE_NOTHING,
	ROUTE_SWITCH,
	ROUTE_END_PORT,
};

/* A place in the graph: the far end of a cable, or the owner of a LID. */
struct route_place {
	uint32_t index; /* into `switches` or `end_ports` */
	uint8_t kind;	/* enum route_kind */
	uint8_t port;	/* of a switch */
};

static inline bool route_place_equal(struct route_place a, struct route_place b)
{
	return a.kind == b.kind && a.index == b.index && a.port == b.port;
}

struct route_switch {
	uint64_t guid;
	uint16_t lid; /* 0 if it has none */
	uint8_t port_count;
	uint8_t end_port_count; /* of those that hang on it */
	uint32_t first_port;	/* the id of its port 0 */
};

/* A port of an adapter or a router. */
struct route_end_port {
	uint64_t guid;
	uint16_t lid; /* the first of 2^lmc, or 0 if it has none */
	uint8_t lmc;
	struct route_place peer;
};

/* Switches and end ports are in GUID order, so nothing depends on the order of discovery. */
typedef struct route_graph {
	struct route_switch *switches;
	struct route_end_port *end_ports;
	struct route_place *peers;  /* by port id */
	struct route_place *owners; /* by LID, up to `top_lid` */
	uint32_t switch_count;
	uint32_t end_port_count;
	uint32_t port_id_count;
	uint16_t top_lid;
} route_graph;

void route_graph_free(struct route_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_graph, route_graph_free)

/* Each returns an index, or ROUTE_NO_INDEX. */
uint32_t route_graph_find_switch(const struct route_graph *graph, uint64_t guid);
uint32_t route_graph_find_end_port(const struct route_graph *graph, uint64_t guid);

/* Numbers all ports of all switches, for arrays with an entry per port. */
static inline uint32_t route_port_id(const struct route_graph *graph, uint32_t sw, unsigned port)
{
	return graph->switches[sw].first_port + port;
}

static inline struct route_place route_peer(const struct route_graph *graph, uint32_t sw,
					    unsigned port)
{
	return graph->peers[route_port_id(graph, sw, port)];
}

static inline struct route_place route_lid_owner(const struct route_graph *graph, uint16_t lid)
{
	return lid <= graph->top_lid ? graph->owners[lid] : (struct route_place){ 0 };
}
