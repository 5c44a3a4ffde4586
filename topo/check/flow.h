/* The most that can flow through a graph of switches, by Dinic's method. Private to topo/check/. */
#pragma once

#include "topo/graph.h"

/*
 * `supply` has what each vertex can send or, if negative, receive; what is left of it remains.
 * Each cable carries its data rate, in Mb/s like the rest.
 */
uint64_t flow_maximum_mbps(const struct topo *topo, const struct topo_graph *graph,
			   int64_t *supply);
