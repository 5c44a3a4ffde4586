/* What the virtual-time driver's own files share. */
#pragma once

#include "dataplane/virtual/world.h"

/* One direction of a cable, which is the `driver_state` of the port that sends on it. */
struct wire {
	struct port *to;
	ps_t delay_ps;
	unsigned rate_mbps;
	bool is_busy, leads_to_switch;
	uint8_t side;	  /* its place in the cable */
	uint8_t overhead; /* port_wire_overhead() */
};

struct cable_wires {
	struct wire wires[2];
	LIST_ENTRY(cable_wires) link;
};
static_assert(sizeof(struct cable_wires) == CACHE_LINE, "both ends fetch the same cache line");

/* Under the sanitizers each is one allocation of exactly its size, so that they see any overrun. */
struct world_buffer {
	union {
		ps_t tail_ps; /* when its last byte reaches the node that has its first */
		struct world_buffer *next_spare;
	};
	unsigned handles;
	bool is_kept; /* as a spare, once it is released */
	_Alignas(8) uint8_t bytes[];
};

static inline struct world_buffer *world_buffer_of(const struct pkt *pkt)
{
	return owner_of(pkt->bytes, struct world_buffer, bytes);
}

/* The driver's operations on buffers. */
uint8_t *world_buffer_take(struct node *node, unsigned vl, unsigned size);
void world_buffer_share(struct node *node, const struct pkt *pkt, unsigned copies);
bool world_buffer_is_shared(const struct pkt *pkt);
void world_buffer_release(struct node *node, const struct pkt *pkts, unsigned count);

/* Fetches what the first events of a line will touch. */
void world_scout(struct world *world, struct event_line *line);

/* Puts whatever a ready port has for its cable on it. */
void wire_serve(struct world *world, struct port *port);
void wire_handle(struct world *world, enum event_kind kind, const struct event *event);
void wire_retrain(struct port *port);
