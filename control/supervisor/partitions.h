/* Partitions as a user names them, and as the ports of a live fabric hold them. */
#pragma once

#include "control/supervisor/server.h"

/*
 * Reads the argument "partition", a name or a P_Key, if there is one. `pkey` loses its membership
 * bit, and `sl` becomes the partition's own.
 */
bool partitions_argument(const struct api_call *call, uint16_t *pkey, uint64_t *sl, GError **error);

/* The port's entry for that partition, with its membership bit; 0 if it has none. */
uint16_t partitions_entry(const struct fabric *fabric, struct topo_end end, uint16_t pkey);
/* The same, for a port that is to send: 0 is an error. */
uint16_t partitions_sender_entry(const struct fabric *fabric, struct topo_end end, uint16_t pkey,
				 GError **error);
