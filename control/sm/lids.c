/*
 * LIDs: a port keeps those that it has, unless they clash, and one that was reset gets back the one
 * that it had. The rest get the lowest that no port has had, while there are such.
 */
#include "control/sm/internal.h"

struct lid_pool {
	bool *is_taken;
	bool *is_remembered;
	unsigned count;
	unsigned lowest_free;
};

static bool pool_take(struct lid_pool *pool, unsigned lid, unsigned lmc)
{
	unsigned span = 1u << lmc;

	if (!lid || lid % span || lid + span > pool->count ||
	    memchr(&pool->is_taken[lid], true, span))
		return false;
	memset(&pool->is_taken[lid], true, span);
	return true;
}

/* A base port 0 has only one LID. */
static void try_to_keep(struct lid_pool *pool, struct sm_port *port)
{
	unsigned lmc = port->node->is_switch ? 0 : bits_get(port->info.protect_lmc, PI_LMC);

	if (!port->lid && pool_take(pool, be16toh(port->info.lid), lmc)) {
		port->lid = be16toh(port->info.lid);
		port->lmc = (uint8_t)lmc;
	}
}

static void try_to_give_back(const struct sm *sm, struct lid_pool *pool, struct sm_port *port)
{
	unsigned lid = GPOINTER_TO_UINT(g_hash_table_lookup(sm->lid_owners, &port->guid));

	if (!port->lid && pool_take(pool, lid, 0))
		port->lid = (uint16_t)lid;
}

static bool take_lowest(struct lid_pool *pool)
{
	while (pool->lowest_free < pool->count &&
	       (pool->is_remembered[pool->lowest_free] || !pool_take(pool, pool->lowest_free, 0)))
		pool->lowest_free++;
	return pool->lowest_free < pool->count;
}

static bool forget_and_take_lowest(struct sm *sm, struct lid_pool *pool)
{
	g_hash_table_remove_all(sm->lid_owners);
	memset(pool->is_remembered, false, pool->count);
	pool->lowest_free = 1;
	return take_lowest(pool);
}

static void note_remembered(void *guid, void *lid, void *data)
{
	struct lid_pool *pool = data;

	if (GPOINTER_TO_UINT(lid) < pool->count)
		pool->is_remembered[GPOINTER_TO_UINT(lid)] = true;
}

static void remember(struct sm *sm, const struct sm_port *port)
{
	if (g_hash_table_lookup(sm->lid_owners, &port->guid) != GUINT_TO_POINTER(port->lid))
		g_hash_table_insert(sm->lid_owners, g_memdup2(&port->guid, sizeof(port->guid)),
				    GUINT_TO_POINTER(port->lid));
}

static void give_lowest(struct sm *sm, struct lid_pool *pool, struct sm_port *port)
{
	if (!take_lowest(pool) && !forget_and_take_lowest(sm, pool)) {
		sm_fail(sm, "no LID is left for " SM_NODE_FORMAT, SM_NODE_ARGS(port->node));
		return;
	}
	port->lid = (uint16_t)pool->lowest_free;
	if (port->info.lid)
		node_log(sm->port->node,
			 "subnet manager: " SM_NODE_FORMAT " cannot keep LID %u, and gets %u",
			 SM_NODE_ARGS(port->node), be16toh(port->info.lid), port->lid);
}

/* In a clash, the port that is already in service wins. */
void sm_assign_lids(struct sm *sm)
{
	const GPtrArray *ports = sm->found->end_ports;
	g_autofree bool *is_taken = g_new0(bool, sm->found->lid_count);
	g_autofree bool *is_remembered = g_new0(bool, sm->found->lid_count);
	struct lid_pool pool = { is_taken, is_remembered, sm->found->lid_count, 1 };

	for (unsigned i = 0; i < ports->len; i++) {
		struct sm_port *port = ports->pdata[i];
		const struct sm_port *before = sm_find_port(sm->subnet, port->guid);

		port->is_new = !before || before->node->has_failed ||
			       be16toh(port->info.sm_lid) != sm->subnet->own_port->lid;
		port->is_in_doubt = before && sm->subnet->is_in_doubt;
		port->was_managed = port->info.sm_lid != 0;
		if (before && before->lid == be16toh(port->info.lid))
			try_to_keep(&pool, port);
	}
	for (unsigned i = 0; i < ports->len; i++)
		try_to_keep(&pool, ports->pdata[i]);
	for (unsigned i = 0; i < ports->len; i++)
		try_to_give_back(sm, &pool, ports->pdata[i]);
	g_hash_table_foreach(sm->lid_owners, note_remembered, &pool);
	for (unsigned i = 0; i < ports->len; i++) {
		if (!((struct sm_port *)ports->pdata[i])->lid)
			give_lowest(sm, &pool, ports->pdata[i]);
		remember(sm, ports->pdata[i]);
	}
}
