/* Follows the tables from one LID to another, as a packet would. */
#pragma once

#include "control/routing/tables.h"

enum route_outcome {
	ROUTE_DELIVERED,
	ROUTE_NO_LID,
	ROUTE_NO_ENTRY,
	ROUTE_NO_CABLE,
	ROUTE_WRONG_DESTINATION,
	ROUTE_FORWARDING_LOOP,
};

/* A phrase such as "the table has no entry for the LID". */
const char *route_outcome_text(enum route_outcome outcome);

/* One switch on a path. Port 0 is the switch itself, as source or destination. */
struct route_hop {
	uint32_t sw;
	uint8_t in_port;
	uint8_t out_port; /* ROUTE_NO_PORT where there is no entry */
};

/*
 * Appends a struct route_hop to `hops` for each switch crossed, up to the one at fault. There are
 * none from an end port to itself, or between two that are cabled back to back.
 */
enum route_outcome route_walk(const struct route_graph *graph, const struct route_tables *tables,
			      uint16_t slid, uint16_t dlid, GArray *hops);

/*
 * What switch `sw` does with a packet for `dlid`. On ROUTE_DELIVERED, `next` is the switch that
 * gets the packet, or of kind ROUTE_NOTHING if the packet has reached the LID's owner.
 */
enum route_outcome route_step(const struct route_graph *graph, const struct route_tables *tables,
			      uint32_t sw, uint16_t dlid, struct route_place *next);
/* The same, by a given port. */
enum route_outcome route_step_by(const struct route_graph *graph, uint32_t sw, uint8_t port,
				 uint16_t dlid, struct route_place *next);
