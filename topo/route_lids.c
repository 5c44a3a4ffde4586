#include "topo/route_lids.h"

#include <inttypes.h>

#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/number.h"

/* A port that needs a LID, and the range of those that the file shows for it. */
struct owner {
	struct topo_end end;
	struct topo_port *port;
	unsigned lowest, highest;
};

struct topo_route_lids {
	const struct topo *topo;
	GPtrArray *owners;
	GHashTable *by_guid;
	GHashTable *by_lid; /* see lid_key() */
};

static void *lid_key(uint32_t subnet, unsigned lid)
{
	return GUINT_TO_POINTER(subnet << 16 | lid);
}

static struct owner *owner_of_lid(const struct topo_route_lids *lids, uint32_t subnet, unsigned lid)
{
	return g_hash_table_lookup(lids->by_lid, lid_key(subnet, lid));
}

static void add_owner(struct topo_route_lids *lids, struct topo_end end, struct topo_port *port)
{
	struct owner *owner = g_new(struct owner, 1);

	*owner = (struct owner){ end, port, .lowest = TOPO_MAX_LID };
	g_ptr_array_add(lids->owners, owner);
	g_hash_table_insert(lids->by_guid, &port->guid, owner);
	for (unsigned i = 0; port->lid && i < 1u << port->lmc; i++)
		g_hash_table_insert(lids->by_lid, lid_key(port->subnet, port->lid + i), owner);
}

struct topo_route_lids *topo_route_lids_new(struct topo *topo)
{
	struct topo_route_lids *lids = g_new(struct topo_route_lids, 1);

	*lids = (struct topo_route_lids){
		.topo = topo,
		.owners = g_ptr_array_new_with_free_func(g_free),
		.by_guid = g_hash_table_new(topo_hash_guid, g_int64_equal),
		.by_lid = g_hash_table_new(NULL, NULL),
	};
	for (uint32_t i = 0; i < topo->node_count; i++) {
		struct topo_node *node = &topo->nodes[i];

		for (unsigned number = 0; number <= topo_last_end_port(node); number++)
			if (node->ports[number].subnet != TOPO_NONE)
				add_owner(lids, (struct topo_end){ i, number },
					  &node->ports[number]);
	}
	return lids;
}

void topo_route_lids_free(struct topo_route_lids *lids)
{
	g_hash_table_unref(lids->by_lid);
	g_hash_table_unref(lids->by_guid);
	g_ptr_array_unref(lids->owners);
	g_free(lids);
}

#define SAME_TIME "dump the topology and the routes at the same time"

bool topo_route_lids_claim(struct topo_route_lids *lids, uint32_t subnet, unsigned lid,
			   uint64_t guid, GError **error)
{
	const struct owner *holder = owner_of_lid(lids, subnet, lid);

	if (holder)
		return holder->port->guid == guid ||
		       topo_fail(error,
				 "LID %u leads to port 0x%016" PRIx64
				 " here, but belongs to %s; " SAME_TIME,
				 lid, guid, topo_port_name(lids->topo, holder->end).text);

	struct owner *owner = g_hash_table_lookup(lids->by_guid, &guid);

	if (!owner || owner->port->subnet != subnet)
		return true;
	if (owner->port->lid)
		return topo_fail(error, "%s has LID %u here, but %u in the topology; " SAME_TIME,
				 topo_port_name(lids->topo, owner->end).text, lid,
				 owner->port->lid);
	owner->lowest = MIN(owner->lowest, lid);
	owner->highest = MAX(owner->highest, lid);
	g_hash_table_insert(lids->by_lid, lid_key(subnet, lid), owner);
	return true;
}

/* The LIDs of a port are an aligned block of 2^LMC, and a switch has only one. */
static bool is_block(const struct topo_route_lids *lids, const struct owner *owner)
{
	unsigned count = owner->highest - owner->lowest + 1;
	unsigned most = owner->end.port ? 1u << TOPO_MAX_LMC : 1;

	if (count > most || (count & (count - 1)) || owner->lowest % count)
		return false;
	for (unsigned lid = owner->lowest; lid <= owner->highest; lid++)
		if (owner_of_lid(lids, owner->port->subnet, lid) != owner)
			return false;
	return true;
}

bool topo_route_lids_adopt(struct topo_route_lids *lids, GError **error)
{
	for (unsigned i = 0; i < lids->owners->len; i++) {
		const struct owner *owner = lids->owners->pdata[i];

		if (!owner->highest)
			continue;
		if (!is_block(lids, owner))
			return topo_fail(
				error,
				"%s has LIDs %u and %u, which no LMC allows; dump the routes again",
				topo_port_name(lids->topo, owner->end).text, owner->lowest,
				owner->highest);
		owner->port->lid = (uint16_t)owner->lowest;
		owner->port->lmc = (uint8_t)(g_bit_storage(owner->highest - owner->lowest + 1) - 1);
	}
	return true;
}

bool topo_route_lids_has_owner(const struct topo_route_lids *lids, uint32_t subnet, unsigned lid)
{
	return owner_of_lid(lids, subnet, lid) != NULL;
}

unsigned topo_route_lids_missing(const struct topo_route_lids *lids, struct topo_end *example)
{
	unsigned count = 0;

	for (unsigned i = 0; i < lids->owners->len; i++) {
		const struct owner *owner = lids->owners->pdata[i];

		if (!owner->port->lid && count++ == 0)
			*example = owner->end;
	}
	return count;
}
