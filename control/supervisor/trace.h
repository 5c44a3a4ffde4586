/* A packet's path, found by asking each switch on it what it would do. */
#pragma once

#include "control/supervisor/server.h"
#include "dataplane/wire/headers.h"

struct trace_hop {
	uint32_t node;
	unsigned in_port, out_port, vl;
	struct ib_port_mask group; /* that adaptive packets may leave by, or empty */
};

/*
 * Appends to `hops` each switch that passes the packet on. Fails, with the reason, if the packet
 * would not arrive. The ports must have been refreshed.
 */
bool trace_path(const struct fabric *fabric, struct topo_end source, struct topo_end destination,
		unsigned sl, uint16_t pkey, GArray *hops, GError **error);

/* Of struct topo_leg: one, unless the way leads through gateways. */
GArray *trace_legs(const struct topo *topo, struct topo_end source, struct topo_end destination);

/* From a shard's list of ports, or NULL. */
struct ib_port_mask trace_group_from_json(const json_t *ports);

/* As api_port(), but a switch's packets start and end at its port 0, whichever was named. */
bool trace_end_port(const struct api_call *call, const char *key, struct topo_end *end,
		    GError **error);
