/* One direction of a cable. One process sends on it and one receives, so neither ever waits. */
#pragma once

#include <rte_ring.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "dataplane/link/port.h"
#include "dataplane/live/cable.h"
#include "dataplane/live/handshake.h"

/* What a sender has run out of. Only then does the receiver ring its doorbell for it. */
enum strand_want {
	STRAND_WANTS_CREDIT = 1 << 0,
	STRAND_WANTS_ROOM = 1 << 1,
};

struct strand {
	struct rte_ring *ring; /* of struct pkt */
	/* A flow-control packet is a store here. FCTBS is needed only after a fault's loss. */
	alignas(CACHE_LINE) _Atomic uint16_t fccl[PORT_DATA_VLS];
	atomic_uint wants;
	atomic_bool has_had_losses;
	_Atomic struct handshake handshake; /* the sender's */
};

/* What takes the place of a lost packet on the ring, so that its FCTBS comes in order. */
static inline struct pkt strand_loss(unsigned vl, uint16_t fctbs)
{
	return (struct pkt){ .vl = (uint8_t)vl, .size = fctbs & FLOW_COUNTER_MASK };
}

static inline bool strand_is_loss(const struct pkt *pkt)
{
	return !pkt->bytes;
}

/* For the receiver. Releases the packets that are on their way. */
void strand_discard(struct strand *strand);

struct cable {
	struct strand strands[2]; /* by the side that sends */
};
