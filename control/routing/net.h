/* The engines' working view of a graph: its switches, their links, and what is known of them. */
#pragma once

#include "control/routing/graph.h"

#define ROUTE_FAR UINT32_MAX

/* One direction of a cable between two different switches. */
struct route_link {
	uint32_t to;
	uint8_t port;
	uint8_t parallel; /* how many lower ports lead to the same switch */
};

struct route_node {
	struct route_link *links;
	unsigned link_count;
	unsigned end_port_count;
	uint32_t tier;	 /* 0 for a leaf (tiers.h) */
	uint32_t pod;	 /* shared by the switches of a tier that are joined below it (shape.h) */
	uint32_t rank;	 /* 0 for the root; a link to a lower rank leads up (rank.h) */
	uint32_t stride; /* how many destinations in a row take the same link (shape.h) */
	uint32_t number; /* that of its first end port among the destinations (shape.h) */
};

typedef struct route_net {
	const struct route_graph *graph;
	struct route_node *nodes; /* by switch index */
	uint32_t count;
	struct route_link *links;
} route_net;

/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is the name being declared. */
#define route_foreach_link(link, node) \
	for (const struct route_link *link = (node)->links, \
				     *link##_end = link + (node)->link_count; \
	     link < link##_end; link++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct route_net *route_net_new(const struct route_graph *graph);
void route_net_free(struct route_net *net);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_net, route_net_free)

/* Marks every switch as ROUTE_FAR. */
void route_net_forget(const struct route_net *net, uint32_t *distance);

/*
 * Breadth-first search. `queue` holds `count` switches whose `distance` is set; each
 * switch that they lead to and that is still ROUTE_FAR gets its distance and is
 * appended. Returns the new count.
 */
uint32_t route_net_search(const struct route_net *net, uint32_t *queue, uint32_t count,
			  uint32_t *distance);

/* The switches by rising tier, then by GUID, as uint32_t. */
GArray *route_net_by_tier(const struct route_net *net);
