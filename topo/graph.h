/* Switches and the cables between them as a bare graph, and its tiers. Routing uses it too. */
#pragma once

#include "topo/model.h"

/* A link is one direction of a cable between two different switches. */
typedef struct topo_graph {
	uint32_t count;	      /* of vertices */
	uint32_t *first_link; /* by vertex, and one more */
	uint32_t *weights;    /* by vertex: its end ports */
	uint32_t *to;	      /* by link */
	uint32_t *cables;     /* by link; only from topo_graph_of() */
} topo_graph;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name being declared. */
#define topo_foreach_link(link, graph, vertex) \
	for (uint32_t link = (graph)->first_link[vertex], \
		      link##_end = (graph)->first_link[(vertex) + 1]; \
	     link < link##_end; link++)
/* Each vertex once, in an order of which any start is a fair sample. */
#define topo_foreach_scattered(vertex, graph) \
	for (uint32_t vertex##_first = 0; vertex##_first < 61; vertex##_first++) \
		for (uint32_t vertex = vertex##_first; vertex < (graph)->count; vertex += 61)
/* NOLINTEND(bugprone-macro-parentheses) */

/* All zero, for the caller to fill. */
struct topo_graph *topo_graph_new(uint32_t count, uint32_t max_links);
/* A vertex for each node, though only switches have links. Only ports of hosts weigh. */
struct topo_graph *topo_graph_of(const struct topo *topo);
void topo_graph_free(struct topo_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_graph, topo_graph_free)

/* An array of TOPO_NONE. */
uint32_t *topo_new_indices(size_t count);
/* In disjoint sets, each index leads to another of its set, and a set's label to itself. */
static inline uint32_t topo_find_set(uint32_t *sets, uint32_t index)
{
	while (sets[index] != index)
		index = sets[index] = sets[sets[index]];
	return index;
}

/* The index that more than half of the votes are for, or TOPO_NONE. */
uint32_t topo_majority(const uint32_t *votes, unsigned count);

/*
 * Breadth-first search. `queue` holds `count` vertices whose `distance` is set; each vertex up to
 * `radius` whose distance is still TOPO_NONE gets it and is appended. Returns the new count.
 */
uint32_t topo_graph_search(const struct topo_graph *graph, uint32_t *queue, uint32_t count,
			   uint32_t *distance, uint32_t radius);

/* By vertex, its distance from the nearest leaf; two less for an empty leaf or a leafless spine. */
uint32_t *topo_graph_tiers(const struct topo_graph *graph);

/* The vertices by rising key, such as their tier. */
uint32_t *topo_graph_order(const struct topo_graph *graph, const uint32_t *keys);

/* By vertex, a label that it shares with all that links between tiers join to it. */
uint32_t *topo_graph_parts(const struct topo_graph *graph, const uint32_t *tiers);

/* Returns NULL for a fat-tree, or else a sentence that says why it is none. */
char *topo_graph_misfit(const struct topo_graph *graph, const uint32_t *tiers);
