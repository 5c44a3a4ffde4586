/* The LIDs that ports start with: a subnet manager must be able to keep every one. */
#include "topo/draft.h"
#include "topo/lookup.h"

/* The 2^LMC LIDs of one port. */
struct block {
	struct topo_end end;
	uint32_t subnet;
	unsigned first;
	unsigned count;
};

static int compare_blocks(const void *a, const void *b)
{
	const struct block *x = a, *y = b;

	if (x->subnet != y->subnet)
		return x->subnet < y->subnet ? -1 : 1;
	return (int)x->first - (int)y->first;
}

/* Every port that needs a LID, by subnet and then by LID, with 0 for those that have none. */
static GArray *list_blocks(const struct topo *topo)
{
	GArray *blocks = g_array_new(false, false, sizeof(struct block));

	for (uint32_t i = 0; i < topo->node_count; i++) {
		const struct topo_node *node = &topo->nodes[i];

		for (unsigned number = 0; number <= topo_last_end_port(node); number++) {
			const struct topo_port *port = &node->ports[number];
			struct block block = {
				{ i, number }, port->subnet, port->lid, 1u << port->lmc
			};

			if (port->subnet != TOPO_NONE)
				g_array_append_val(blocks, block);
		}
	}
	g_array_sort(blocks, compare_blocks);
	return blocks;
}

/* Returns why `block` cannot follow `previous`, the last good one of its subnet, or NULL. */
static char *find_flaw(const struct topo *topo, const struct block *block,
		       const struct block *previous)
{
	if (block->first % block->count)
		return g_strdup_printf("%s has LID %u, which its LMC needs to be a multiple of %u",
				       topo_port_name(topo, block->end).text, block->first,
				       block->count);
	if (previous && block->first < previous->first + previous->count)
		return g_strdup_printf("%s has LID %u, which belongs to %s",
				       topo_port_name(topo, block->end).text, block->first,
				       topo_port_name(topo, previous->end).text);
	return NULL;
}

/* A real fabric may be dumped with a bad LID; one that was typed is a mistake. */
static bool reject(struct topo_builder *builder, struct topo_end end, const char *flaw,
		   GError **error)
{
	const struct topo_origin *origin = topo_origin_of(builder, end.node);
	struct topo_port *port = &builder->topo->nodes[end.node].ports[end.port];

	if (!origin->discovered) {
		topo_fail(error, "%s; choose another, or leave it to the subnet manager", flaw);
		return topo_fail_at(error, origin->place.file, origin->place.line);
	}
	topo_warn(builder, origin->place, "%s; it starts without one", flaw);
	port->lid = 0;
	port->lmc = 0;
	return true;
}

/* Checks the `count` blocks of one subnet. */
static bool check_subnet(struct topo_builder *builder, const struct block *blocks, unsigned count,
			 GError **error)
{
	const struct block *previous = NULL;

	if (count > TOPO_MAX_LID) {
		topo_fail(
			error,
			"%u switches and adapter ports need a LID, but a subnet has %d; make the fabric smaller",
			count, TOPO_MAX_LID);
		return topo_fail_at(error, builder->place.file, 0);
	}
	for (const struct block *block = blocks; block < blocks + count; block++) {
		g_autofree char *flaw =
			block->first ? find_flaw(builder->topo, block, previous) : NULL;

		if (flaw && !reject(builder, block->end, flaw, error))
			return false;
		if (!flaw && block->first)
			previous = block;
	}
	return true;
}

bool topo_check_lids(struct topo_builder *builder, GError **error)
{
	g_autoptr(GArray) list = list_blocks(builder->topo);
	const struct block *blocks = (const struct block *)list->data;

	for (unsigned first = 0, next = 0; first < list->len; first = next) {
		while (next < list->len && blocks[next].subnet == blocks[first].subnet)
			next++;
		if (!check_subnet(builder, blocks + first, next - first, error))
			return false;
	}
	return true;
}
