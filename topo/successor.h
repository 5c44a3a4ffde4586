/* The topology that a running fabric turns into, and which of its nodes go on as they are. */
#pragma once

#include "topo/match.h"

/*
 * Reads `text` as the next state of `running`. The match owns a reference to each; `a` is
 * `running`.
 *
 * A node goes on if its name, kind, ports, speeds, link layers and GUIDs are the same, and a host
 * if all its adapters do and it has an interface for each of its cables, in the same network. Such
 * a host keeps its addresses, and its interfaces even where they lose their cable. Unless some node
 * goes, all keep their indices. What `running` asks of the subnet manager stays; `text` can only
 * give new hosts their partitions.
 */
struct topo_match *topo_successor(const struct topo *running, const char *text, GError **error);
void topo_successor_free(struct topo_match *match);

typedef struct topo_match topo_succession;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_succession, topo_successor_free)

/* The same host in `b`, or TOPO_NONE. */
uint32_t topo_host_in_b(const struct topo_match *match, uint32_t host);
/* The cable of `b` with the same ports and rate, or TOPO_NONE. */
uint32_t topo_cable_in_b(const struct topo_match *match, uint32_t cable);

/* Frees an array that is indexed as `a` is, and returns one for `b`, zeroed where that is new. */
void *topo_carry_by_node(const struct topo_match *match, void *array, size_t element_size);
void *topo_carry_by_host(const struct topo_match *match, void *array, size_t element_size);

/* The nodes of `topo`, with `cables` in place of its own, and nothing asked of a manager. */
struct topo *topo_recable(const struct topo *topo, const GArray *cables, GError **error);
