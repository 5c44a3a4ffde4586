/* The parts of the YAML writer. Each appends its sections, if it has any. Private to write/. */
#pragma once

#include "topo/write/order.h"

/* yaml.c */

/* Adds "key: value" to the settings in `flow`, which are written between braces. */
void topo_put(GString *flow, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* As a value or key, quoted or escaped if any reader of YAML would take it for something else. */
char *topo_quote(const char *bytes);
/* Names with ranges need quotes only if they start with one, which YAML would take for a list. */
char *topo_quote_range(const char *text);

/* yaml_nodes.c */
void topo_put_nodes(GString *out, const struct topo_order *order);

/* yaml_links.c */

/* What most entries have alike goes into `head`, as the file's defaults. */
void topo_put_links(GString *head, GString *out, const struct topo_order *order);

/* yaml_meshes.c */
struct topo_mesh {
	GArray *sides[2]; /* of nodes */
	unsigned cables;  /* for each pair */
	struct topo_link link;
};

/*
 * Meshes that, laid in this order and beside lines that name the ports of all other cables, give
 * every cable its own ports again. Sets `is_meshed` for each of topo->cables that they lay.
 */
GArray *topo_find_meshes(const struct topo_order *order, bool *is_meshed);

/* yaml_policy.c */
void topo_put_management(GString *out, const struct topo *topo);
/* The value of an `sm` key, or NULL if nothing is asked. */
char *topo_sm_flow(const struct topo *topo, const struct topo_manager *sm);

/* yaml_subnets.c */
void topo_put_subnets(GString *out, const struct topo_order *order);

/* yaml_partitions.c */
void topo_put_partitions(GString *out, const struct topo *topo);

static inline bool topo_same_link(const struct topo_link *a, const struct topo_link *b)
{
	return a->speed == b->speed && a->width == b->width && a->mtu == b->mtu &&
	       a->length_mm == b->length_mm;
}
