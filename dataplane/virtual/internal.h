/* What the virtual-time driver's own files share. */
#pragma once

#include "dataplane/virtual/world.h"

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

/* Puts whatever a ready port has for its cable on it. */
void wire_serve(struct port *port);
void wire_retrain(struct port *port);
