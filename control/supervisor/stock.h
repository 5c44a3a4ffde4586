/*
 * The fabric's shared memory: cables, buffer pools and doorbells.
 * What is given back is used again.
 */
#pragma once

#include "control/supervisor/fabric.h"

/* Starts DPDK, with a heap for the fabric as it is placed, and room to grow. */
bool stock_open(struct fabric *fabric, GError **error);

/* Whether there is room to become `next`, with so many new switches, hosts and other nodes. */
bool stock_check_room(const struct fabric *fabric, const struct topo *next, unsigned new_nodes,
		      GError **error);

/* Gives each new process its doorbell, each new node its pool, and each new cable its wire. */
void stock_supply(struct fabric *fabric);
/* Makes an unplugged wire's memory as new. */
void stock_clean_wire(const struct wire *wire);

/* Packets from a node that is gone may still be on their way, so its pool stays as it is. */
void stock_return_pool(struct fabric *fabric, uint32_t node);
/* Frees it. */
void stock_return_wire(struct wire *wire);

/* Every struct pool, in use or not. */
const GPtrArray *stock_pools(const struct fabric *fabric);
