/* One direction of a cable. One process sends on it and one receives, so neither ever waits. */
#pragma once

#include <rte_ring.h>
#include <stdalign.h>
#include <stdatomic.h>

#include "dataplane/link/port.h"
#include "dataplane/live/cable.h"

/* What a sender has run out of. Only then does the receiver ring its doorbell for it. */
enum strand_want {
	STRAND_WANTS_CREDIT = 1 << 0,
	STRAND_WANTS_ROOM = 1 << 1,
};

struct strand {
	struct rte_ring *ring; /* of struct pkt */
	/* A flow-control packet is a store here. A strand loses nothing, so FCTBS is not needed. */
	alignas(CACHE_LINE) _Atomic uint16_t fccl[PORT_DATA_VLS];
	atomic_uint wants;
};

struct cable {
	struct strand strands[2]; /* by the side that sends */
};
