/* Collects switches, end ports and cables in any order, and makes a graph of them. */
#pragma once

#include "control/routing/graph.h"

/* In place of a port number: this end of the cable is the end port with that GUID. */
#define ROUTE_AT_END_PORT 0

struct route_builder;

struct route_builder *route_builder_new(void);

/* A LID of 0 means that none is assigned; nothing is then routed to it. */
void route_builder_add_switch(struct route_builder *builder, uint64_t guid, uint16_t lid,
			      uint8_t port_count);
void route_builder_add_end_port(struct route_builder *builder, uint64_t port_guid, uint16_t lid,
				uint8_t lmc);

/* A cable may be given more than once, from either end. */
void route_builder_add_cable(struct route_builder *builder, uint64_t guid_a, uint8_t port_a,
			     uint64_t guid_b, uint8_t port_b);

/* Frees the builder. Fails if GUIDs or LIDs collide, or cables contradict each other. */
struct route_graph *route_builder_finish(struct route_builder *builder, GError **error);
