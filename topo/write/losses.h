/* What a topology has, beyond the defaults, that a format has no place for. Private to write/. */
#pragma once

#include "topo/model.h"

enum topo_detail {
	TOPO_HAS_PORTS = 1 << 0,
	TOPO_HAS_RATES = 1 << 1,
	TOPO_HAS_END_NODES = 1 << 2,
	TOPO_HAS_DESCRIPTIONS = 1 << 3,
	TOPO_HAS_GUIDS = 1 << 4,
	TOPO_HAS_LIDS = 1 << 5,
	TOPO_HAS_DEVICE_IDS = 1 << 6,
	TOPO_HAS_MTUS = 1 << 7,
	TOPO_HAS_LENGTHS = 1 << 8,
	TOPO_HAS_MANAGER = 1 << 9,
	TOPO_HAS_PARTITIONS = 1 << 10,
	TOPO_HAS_QOS = 1 << 11,
	TOPO_HAS_ROUTES = 1 << 12,
	TOPO_HAS_ETHERNET = 1 << 13,
	TOPO_HAS_NETWORKS = 1 << 14,
	TOPO_HAS_SPEEDS = 1 << 15,
	TOPO_HAS_ALL = (1 << 16) - 1,
};

/* Adds one sentence that lists the topology's details, if any, that are not among `held`. */
void topo_note_losses(const struct topo *topo, const char *format_name, unsigned held,
		      GPtrArray *losses);

/* One kind of loss that may befall many nodes or cables. It starts zeroed. */
struct topo_loss {
	unsigned count;
	const char *first;
};

static inline void topo_loss_add(struct topo_loss *loss, const char *name)
{
	if (!loss->count++)
		loss->first = name;
}

/* Adds `sentence`, with the first name and how many more there are, unless there are none. */
void topo_loss_note(const struct topo_loss *loss, const char *sentence, GPtrArray *losses);
