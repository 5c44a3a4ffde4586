/* A cable in shared memory: for each direction, a DPDK ring of packets and the credit for it. */
#pragma once

#include <stddef.h>

struct cable;

size_t cable_size(void);
/* `memory` has cable_size() bytes, aligned to a cache line. */
struct cable *cable_init(void *memory);
