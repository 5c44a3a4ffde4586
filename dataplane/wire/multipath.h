/* MultiPathRecord: one request for the paths from any of several ports to any of several others. */
#pragma once

#include "dataplane/wire/sa.h"

/* Fields are as in a PathRecord. */
struct ib_multipath_record {
	be32_t flow_hop;
	uint8_t traffic_class, reversible_count;
	be16_t pkey, qos_sl;
	uint8_t mtu, rate, packet_life;
	uint8_t service_id_high, independence;
	uint8_t source_count, destination_count;
	uint8_t service_id_low[7];
	union ib_gid gids[]; /* the sources, and then the destinations */
} WIRE;
static_assert(sizeof(struct ib_multipath_record) == 24, "the GIDs follow six words");

enum {
	/* The components from RawTraffic to PacketLifeTime are a PathRecord's, that much lower. */
	MULTIPATH_SHARED_COMPONENTS = 0xffff,
	MULTIPATH_COMPONENT_SHIFT = 6,
	MULTIPATH_HAS_SERVICE_ID = 1 << 16 | 1 << 21,
	MULTIPATH_HAS_COUNTS = 3 << 19,
};
