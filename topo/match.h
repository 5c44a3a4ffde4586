/* Which nodes of two topologies are the same node. */
#pragma once

#include "topo/model.h"

/*
 * Nodes match by GUID, else by name, since a plan has no real GUIDs; else by their place in the
 * cabling, for a switch that was never named and for a host that has lost an adapter.
 */
typedef struct topo_match {
	const struct topo *a, *b;
	uint32_t *in_b; /* by node of `a`; TOPO_NONE if it has no match */
	uint32_t *in_a;
} topo_match;

struct topo_match *topo_match_new(const struct topo *a, const struct topo *b);
void topo_match_free(struct topo_match *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_match, topo_match_free)

/* The same port in the other topology. Its node is TOPO_NONE if there is none. */
struct topo_end topo_match_in_b(const struct topo_match *match, struct topo_end end);
struct topo_end topo_match_in_a(const struct topo_match *match, struct topo_end end);
