/* A cable in shared memory: for each direction, a DPDK ring of packets and the credit for it. */
#pragma once

#include <stddef.h>

/* A ring has a power of two of slots, and keeps one empty. A full ring only delays the sender. */
enum {
	CABLE_SLOTS_MIN = 32,	/* one VL's window of full packets */
	CABLE_SLOTS_MAX = 2048, /* the same of the smallest ones */
};

struct cable;

size_t cable_size(unsigned slots);
/* `memory` has cable_size() bytes, aligned to a cache line. */
struct cable *cable_init(void *memory, unsigned slots);
/* Releases the packets on a cable that both ends have left in good order. */
void cable_empty(struct cable *cable);
