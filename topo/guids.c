/*
 * GUIDs: those given must be unique, and the rest are made from names, so that a node keeps its
 * GUID when others come or go, and leaf1, leaf2... sort in that order. From the top byte down:
 *
 *   02 (locally administered) | hash of the name's stem: 3 | its number: 2 | adapter: 1 | port: 1
 */
#include <inttypes.h>
#include <string.h>

#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/number.h"

#define LOCALLY_ADMINISTERED (UINT64_C(0x02) << 56)
#define NEXT_STEM (UINT64_C(1) << 32)

/* Node and port GUIDs are unique each among their kind. Both tables give the owner's node. */
struct registry {
	struct topo_builder *builder;
	GHashTable *nodes;
	GHashTable *ports;
};

static bool claim(const struct registry *registry, GHashTable *table, uint64_t *guid, uint32_t node,
		  GError **error)
{
	const struct topo_node *nodes = registry->builder->topo->nodes;
	struct topo_place place = topo_origin_of(registry->builder, node)->place;
	void *owner;

	if (*guid == 0)
		return true;
	if (g_hash_table_lookup_extended(table, guid, NULL, &owner)) {
		topo_fail(error,
			  "%s has the GUID 0x%016" PRIx64
			  ", which %s has already; give each its own",
			  nodes[node].name, *guid, nodes[GPOINTER_TO_UINT(owner)].name);
		return topo_fail_at(error, place.file, place.line);
	}
	g_hash_table_insert(table, guid, GUINT_TO_POINTER(node));
	return true;
}

static bool claim_given(const struct registry *registry, uint32_t index, GError **error)
{
	struct topo_node *node = &registry->builder->topo->nodes[index];

	if (node->type == TOPO_SWITCH && !node->ports[0].guid)
		node->ports[0].guid = node->guid;
	if (!claim(registry, registry->nodes, &node->guid, index, error))
		return false;
	for (unsigned port = 0; port <= node->port_count; port++)
		if (!claim(registry, registry->ports, &node->ports[port].guid, index, error))
			return false;
	return true;
}

uint64_t topo_guid_from_name(const struct topo *topo, uint32_t node)
{
	const char *name = topo_owner_name(topo, node);
	const char *adapter = strstr(topo->nodes[node].name, "/ib");
	size_t stem = strlen(name);
	uint32_t hash = 2166136261u; /* FNV-1a */
	uint64_t number;

	while (stem > 0 && g_ascii_isdigit(name[stem - 1]))
		stem--;
	for (size_t i = 0; i < stem; i++)
		hash = (hash ^ (guchar)g_ascii_tolower(name[i])) * 16777619u;
	number = g_ascii_strtoull(name + stem, NULL, 10);
	return LOCALLY_ADMINISTERED | ((hash + (number >> 16)) & 0xffffff) << 32 |
	       (number & 0xffff) << 16 |
	       (adapter ? g_ascii_strtoull(adapter + strlen("/ib"), NULL, 10) << 8 : 0);
}

/* Stores in `guid` the first unused one from `wanted` on. Rivals for one take different steps. */
static void take_unused(const struct registry *registry, GHashTable *table, uint64_t *guid,
			uint64_t wanted)
{
	for (uint64_t step = 1; wanted == 0 || g_hash_table_contains(registry->nodes, &wanted) ||
				g_hash_table_contains(registry->ports, &wanted);
	     step = g_hash_table_size(table) + 1)
		wanted += step * NEXT_STEM;
	*guid = wanted;
	g_hash_table_add(table, guid);
}

static void make_missing(const struct registry *registry, uint32_t index)
{
	const struct topo *topo = registry->builder->topo;
	struct topo_node *node = &topo->nodes[index];

	if (!node->guid)
		take_unused(registry, registry->nodes, &node->guid,
			    topo_guid_from_name(topo, index));
	if (!node->system_guid)
		node->system_guid = node->guid;
	if (node->type == TOPO_SWITCH && !node->ports[0].guid)
		node->ports[0].guid = node->guid;
	for (unsigned port = 1; port <= node->port_count; port++) {
		uint64_t *guid = &node->ports[port].guid;

		if (node->type == TOPO_SWITCH)
			*guid = node->ports[0].guid;
		else if (!*guid)
			take_unused(registry, registry->ports, guid, node->guid + port);
	}
}

bool topo_assign_guids(struct topo_builder *builder, GError **error)
{
	g_autoptr(GHashTable) nodes = g_hash_table_new(topo_hash_guid, g_int64_equal);
	g_autoptr(GHashTable) ports = g_hash_table_new(topo_hash_guid, g_int64_equal);
	struct registry registry = { builder, nodes, ports };

	for (uint32_t i = 0; i < builder->topo->node_count; i++)
		if (!claim_given(&registry, i, error))
			return false;
	for (uint32_t i = 0; i < builder->topo->node_count; i++)
		make_missing(&registry, i);
	topo_index_guids(builder->topo);
	return true;
}
