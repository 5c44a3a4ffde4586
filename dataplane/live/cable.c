#include "dataplane/live/pool.h"
#include "dataplane/live/strand.h"

static size_t ring_size(unsigned slots)
{
	return (size_t)rte_ring_get_memsize_elem(sizeof(struct pkt), slots);
}

size_t cable_size(unsigned slots)
{
	return sizeof(struct cable) + 2 * ring_size(slots);
}

struct cable *cable_init(void *memory, unsigned slots)
{
	struct cable *cable = memory;

	for (unsigned side = 0; side < 2; side++) {
		struct rte_ring *ring =
			(struct rte_ring *)((char *)(cable + 1) + side * ring_size(slots));

		rte_ring_init(ring, "cable", slots, RING_F_SP_ENQ | RING_F_SC_DEQ);
		cable->strands[side] = (struct strand){ .ring = ring };
	}
	return cable;
}

void strand_discard(struct strand *strand)
{
	struct pkt pkt;

	while (rte_ring_sc_dequeue_elem(strand->ring, &pkt, sizeof(pkt)) == 0)
		if (!strand_is_loss(&pkt))
			pool_release(&pkt, 1);
}

void cable_empty(struct cable *cable)
{
	for (unsigned side = 0; side < 2; side++)
		strand_discard(&cable->strands[side]);
}
