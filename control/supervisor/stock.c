#include "control/supervisor/stock.h"

#include "dataplane/live/heap.h"
#include "topo/link_layers.h"

enum {
	/* What one cable's credit covers on one VL: full packets, and ones of two blocks. */
	WINDOW_LARGE = 32,
	WINDOW_SMALL = 1024,
	PATH_SWITCHES_MAX = 64,
	RESERVE_SMALL = 64,
	RESERVE_MIN = 4,
	/* Enough for any one switch, so that a doorbell can serve a later process. */
	DOORBELL_SLOTS_MIN = 256,
};

/* The most address space for all adapters' buffers. Only the part in use is memory. */
#define BUFFER_BUDGET_BYTES (UINT64_C(2) << 30)
/* The same for all rings, every page of which is in use sooner or later. */
#define CABLE_BUDGET_BYTES (UINT64_C(16) << 20)
/* The same for all switches' large buffers, which only reduction uses. */
#define SWITCH_BUDGET_BYTES (UINT64_C(64) << 20)
/* A fabric can double, or grow by this. DPDK spends 12 MB on the records of each GB. */
#define GROWTH_MIN_BYTES (UINT64_C(1) << 30)

struct stock {
	struct pool_quota adapter_quota, switch_quota;
	unsigned cable_slots;
	size_t room;
	GPtrArray *pools;
	GPtrArray *spare_switch_pools, *spare_adapter_pools, *spare_cables;
};

/* The full packets that a cable and the input at its end can hold on one VL. */
static unsigned window_large(const struct topo *topo)
{
	if (!topo_has_link_layer(topo, TOPO_ETHERNET))
		return WINDOW_LARGE;
	return 2 * WINDOW_LARGE +
	       topo_ethernet_value(&topo->ethernet, TOPO_PFC_THRESHOLD) / IB_MTU_MAX;
}

/* Enough to fill the longest possible path, so that it is credit that stalls a sender. */
static struct pool_quota adapter_quota(const struct topo *topo)
{
	unsigned cables = MIN(topo->switch_count, PATH_SWITCHES_MAX) + 2;
	uint64_t adapters = topo->node_count - topo->switch_count;
	struct pool_quota quota = {
		.reserve = { RESERVE_SMALL, WINDOW_LARGE },
		.shared = { cables * WINDOW_SMALL, cables * window_large(topo) },
	};

	/* A large fabric makes do with less. Small buffers give way first, and reserves last. */
	while (adapters * pool_size(&quota) > BUFFER_BUDGET_BYTES) {
		if (quota.shared[POOL_SMALL] > 4 * quota.shared[POOL_LARGE])
			quota.shared[POOL_SMALL] /= 2;
		else if (quota.shared[POOL_LARGE] > PORT_DATA_VLS * quota.reserve[POOL_LARGE])
			quota.shared[POOL_LARGE] /= 2;
		else if (quota.reserve[POOL_LARGE] > RESERVE_MIN)
			quota.reserve[POOL_LARGE] /= 2;
		else
			break;
	}
	return quota;
}

/* A switch makes only management packets and sums, and holds back a sum until it has a buffer. */
static struct pool_quota switch_quota(const struct topo *topo)
{
	uint64_t large = SWITCH_BUDGET_BYTES / IB_PACKET_MAX / MAX(topo->switch_count, 1);

	return (struct pool_quota){ .reserve = { RESERVE_SMALL, 1 },
				    .shared = { 256, (unsigned)CLAMP(large, WINDOW_LARGE, 1024) } };
}

static unsigned cable_slots(const struct topo *topo)
{
	unsigned slots = CABLE_SLOTS_MAX;

	while (slots > CABLE_SLOTS_MIN &&
	       topo->cable_count * cable_size(slots) > CABLE_BUDGET_BYTES)
		slots /= 2;
	return slots;
}

/* The heap that so many more nodes and cables need. A count below 0 needs none. */
static size_t room_for(const struct stock *stock, int64_t switches, int64_t adapters,
		       int64_t cables)
{
	return MAX(switches, 0) * heap_footprint(pool_size(&stock->switch_quota)) +
	       MAX(adapters, 0) * heap_footprint(pool_size(&stock->adapter_quota)) +
	       MAX(cables, 0) * heap_footprint(cable_size(stock->cable_slots));
}

/* At most, a node has a process of its own. */
static size_t room_for_doorbells(size_t nodes)
{
	return nodes * heap_footprint(doorbell_size(DOORBELL_SLOTS_MIN));
}

bool stock_open(struct fabric *fabric, GError **error)
{
	const struct topo *topo = fabric->topo;
	struct stock *stock = fabric->stock = g_new(struct stock, 1);

	*stock = (struct stock){
		.adapter_quota = adapter_quota(topo),
		.switch_quota = switch_quota(topo),
		.cable_slots = cable_slots(topo),
		.pools = g_ptr_array_new(),
		.spare_switch_pools = g_ptr_array_new(),
		.spare_adapter_pools = g_ptr_array_new(),
		.spare_cables = g_ptr_array_new(),
	};
	stock->room = room_for(stock, topo->switch_count, topo->node_count - topo->switch_count,
			       topo->cable_count) +
		      room_for_doorbells(topo->node_count);
	stock->room += MAX(stock->room, GROWTH_MIN_BYTES);
	fabric->wires = g_new0(struct wire *, topo->cable_count);
	return heap_start(stock->room, fabric->dir->path, error);
}

bool stock_check_room(const struct fabric *fabric, const struct topo *next, unsigned new_nodes,
		      GError **error)
{
	const struct stock *stock = fabric->stock;
	const struct topo *topo = fabric->topo;
	int64_t switches = (int64_t)next->switch_count - topo->switch_count;
	int64_t adapters = (int64_t)next->node_count - topo->node_count - switches;
	int64_t cables = (int64_t)next->cable_count - topo->cable_count;
	size_t needed = room_for(stock, switches - stock->spare_switch_pools->len,
				 adapters - stock->spare_adapter_pools->len,
				 cables - stock->spare_cables->len) +
			room_for_doorbells(new_nodes);

	return needed <= stock->room ||
	       error_input(
		       error,
		       "the fabric has %zu MB of shared memory left to grow into, and this needs %zu; take it down, and bring the new one up",
		       stock->room >> 20, (needed >> 20) + 1);
}

static void *take(struct stock *stock, size_t size)
{
	stock->room -= heap_footprint(size);
	return heap_alloc(size);
}

static void *take_spare(GPtrArray *spares)
{
	return spares->len ? g_ptr_array_steal_index(spares, spares->len - 1) : NULL;
}

static GPtrArray *spare_pools(const struct fabric *fabric, uint32_t node)
{
	return fabric->topo->nodes[node].type == TOPO_SWITCH ? fabric->stock->spare_switch_pools
							     : fabric->stock->spare_adapter_pools;
}

static struct pool *take_pool(struct fabric *fabric, uint32_t node)
{
	struct stock *stock = fabric->stock;
	const struct pool_quota *quota = fabric->topo->nodes[node].type == TOPO_SWITCH
						 ? &stock->switch_quota
						 : &stock->adapter_quota;
	struct pool *pool = take_spare(spare_pools(fabric, node));

	if (!pool) {
		pool = pool_init(take(stock, pool_size(quota)), quota);
		g_ptr_array_add(stock->pools, pool);
	}
	return pool;
}

static struct wire *take_wire(struct fabric *fabric, uint32_t cable)
{
	struct stock *stock = fabric->stock;
	struct wire wire = { fabric, take_spare(stock->spare_cables),
			     .link = fabric->topo->cables[cable].link };

	if (!wire.memory)
		wire.memory = take(stock, cable_size(stock->cable_slots));
	return g_memdup2(&wire, sizeof(wire));
}

void stock_supply(struct fabric *fabric)
{
	for (unsigned i = 0; i < fabric->process_count; i++) {
		struct process *process = fabric->processes[i];

		if (process->slot_count <= process->slot_room)
			continue;
		process->slot_room = MAX(process->slot_count, DOORBELL_SLOTS_MIN);
		process->doorbell = take(fabric->stock, doorbell_size(process->slot_room));
	}
	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		if (!fabric->wires[cable])
			fabric->wires[cable] = take_wire(fabric, cable);
	for (uint32_t node = 0; node < fabric->topo->node_count; node++)
		if (!fabric->placements[node].pool)
			fabric->placements[node].pool = take_pool(fabric, node);
}

void stock_clean_wire(const struct wire *wire)
{
	cable_init(wire->memory, wire->fabric->stock->cable_slots);
}

void stock_return_pool(struct fabric *fabric, uint32_t node)
{
	g_ptr_array_add(spare_pools(fabric, node), g_steal_pointer(&fabric->placements[node].pool));
}

void stock_return_wire(struct wire *wire)
{
	g_ptr_array_add(wire->fabric->stock->spare_cables, wire->memory);
	g_free(wire);
}

const GPtrArray *stock_pools(const struct fabric *fabric)
{
	return fabric->stock->pools;
}
