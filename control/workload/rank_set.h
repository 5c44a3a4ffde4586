/* `--hosts SET`: which adapters take part in a workload, and in what order. */
#pragma once

#include "topo/model.h"

/*
 * A set is a list, with commas, of "all", hosts and adapters (h1, h[1-8], h1/ib2), switches (for
 * the adapters cabled to them) and pods (pod:1, pod:1-4). Any rails in it (rail:0, rail:0-3) narrow
 * the rest. NULL means all.
 *
 * Returns an array of struct topo_end, never empty, or NULL. It has the first cabled port of each
 * adapter, once: in the order of the list, then by host, then by adapter.
 */
GArray *rank_set_parse(const struct topo *topo, const char *set, GError **error);

/* The rank of the adapter that `name` stands for. */
bool rank_set_find(const struct topo *topo, const struct topo_end *ranks, unsigned count,
		   const char *name, unsigned *rank, GError **error);
