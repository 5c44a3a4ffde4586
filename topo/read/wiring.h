/*
 * A fabric that a file gives only as cables between names. Its nodes get as many adapters and
 * ports as the cables need. Private to topo/.
 */
#pragma once

#include "topo/draft.h"

enum {
	TOPO_MAX_WIRES = TOPO_MAX_TOTAL_PORTS / 2
};

struct topo_wiring_node {
	const char *label; /* as in the file, so perhaps not fit to be a name */
	struct topo_place place;
	enum topo_node_type type;
	bool is_host;
};

struct topo_wire_end {
	uint32_t node;
	unsigned adapter; /* of a host */
	unsigned port;	  /* or TOPO_ANY_PORT */
};

struct topo_wire {
	struct topo_place place;
	struct topo_wire_end ends[2];
	struct topo_link link;
};

struct topo_wiring {
	struct topo_builder *builder;
	GArray *nodes; /* of struct topo_wiring_node */
	GArray *wires; /* of struct topo_wire */
	GStringChunk *strings;
};

struct topo_wiring topo_wiring_start(struct topo_builder *builder);
void topo_wiring_clear(struct topo_wiring *wiring);

static inline struct topo_wiring_node *topo_wiring_node(const struct topo_wiring *wiring,
							uint32_t index)
{
	return &g_array_index(wiring->nodes, struct topo_wiring_node, index);
}

static inline struct topo_wire *topo_wire(const struct topo_wiring *wiring, unsigned index)
{
	return &g_array_index(wiring->wires, struct topo_wire, index);
}

/*
 * The node that the name table `known` has for `label`, or else a new switch.
 * TOPO_NONE on failure.
 */
uint32_t topo_wiring_meet(struct topo_wiring *wiring, GHashTable *known, const char *label,
			  GError **error);

bool topo_wiring_add(struct topo_wiring *wiring, struct topo_wire wire, GError **error);

/* A cable may be given from both of its ends. */
bool topo_wiring_build(struct topo_wiring *wiring, GError **error);
