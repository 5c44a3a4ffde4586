/* What the virtual-time driver's own files share. */
#pragma once

#include "dataplane/virtual/world.h"

/* One direction of a cable, which is the `driver_state` of the port that sends on it. */
struct wire {
	struct port *to;
	ps_t delay_ps;
	unsigned rate_mbps;
	bool is_busy, leads_to_switch;
	uint8_t side; /* its place in the cable */
};

struct cable_wires {
	struct wire wires[2];
	LIST_ENTRY(cable_wires) link;
};

/* Each is one allocation of exactly its size, so that the sanitizers see any overrun. */
struct world_buffer {
	ps_t tail_ps; /* when its last byte reaches the node that has its first */
	uint64_t handles;
	uint8_t bytes[];
};

static inline struct world_buffer *world_buffer_of(const struct pkt *pkt)
{
	return owner_of(pkt->bytes, struct world_buffer, bytes);
}

/* Moves a hollow packet to a buffer that has all its bytes. */
void world_fill(struct node *node, struct pkt *pkt);

/* Fetches what the first events of a line will touch. */
void world_scout(struct world *world, struct event_line *line);

/* Puts whatever a ready port has for its cable on it. */
void wire_serve(struct world *world, struct port *port);
void wire_handle(struct world *world, enum event_kind kind, const struct event *event);
void wire_retrain(struct port *port);
