#include "dataplane/live/strand.h"

/* One VL's window of the smallest packets. A full ring only delays the sender. */
enum {
	RING_SLOTS = 2048
};

static size_t ring_size(void)
{
	return (size_t)rte_ring_get_memsize_elem(sizeof(struct pkt), RING_SLOTS);
}

size_t cable_size(void)
{
	return sizeof(struct cable) + 2 * ring_size();
}

struct cable *cable_init(void *memory)
{
	struct cable *cable = memory;

	for (unsigned side = 0; side < 2; side++) {
		struct rte_ring *ring =
			(struct rte_ring *)((char *)(cable + 1) + side * ring_size());

		rte_ring_init(ring, "cable", RING_SLOTS, RING_F_SP_ENQ | RING_F_SC_DEQ);
		cable->strands[side] = (struct strand){ .ring = ring };
	}
	return cable;
}
