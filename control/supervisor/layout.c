/* Which process runs which nodes, and how much shared memory they need. */
#include <sched.h>

#include "control/supervisor/fabric.h"
#include "dataplane/live/heap.h"
#include "topo/lookup.h"

enum {
	/* Up to this many switches and hosts get a process each; more are packed, and lazy. */
	UNPACKED_MAX = 256,
	PACKED_PROCESSES_MAX = 16,

	/* What one cable's credit covers on one VL: full packets, and ones of two blocks. */
	WINDOW_LARGE = 32,
	WINDOW_SMALL = 1024,
	PATH_SWITCHES_MAX = 64,
	RESERVE_SMALL = 64,
	RESERVE_MIN = 4,
};

/* The most address space for all adapters' buffers. Only the part in use is memory. */
#define BUFFER_BUDGET_BYTES (UINT64_C(2) << 30)
/* The same for all rings, every page of which is in use sooner or later. */
#define CABLE_BUDGET_BYTES (UINT64_C(16) << 20)

/* The same for all switches' large buffers, which only reduction uses. */
#define SWITCH_BUDGET_BYTES (UINT64_C(64) << 20)

struct packer {
	struct fabric *fabric;
	unsigned pack, units;
};

static void place(struct process *process, uint32_t node)
{
	struct fabric *fabric = process->fabric;
	unsigned ports = fabric->topo->nodes[node].port_count + 1;

	fabric->placements[node] = (struct placement){
		.process = process,
		.first_slot = process->slot_count,
		.ports = g_new0(struct port_view, ports),
	};
	process->slot_count += ports;
	g_array_append_val(process->nodes, node);
}

/* A unit is a switch, or a host with all its adapters. */
static void place_unit(struct packer *packer, uint32_t node)
{
	struct fabric *fabric = packer->fabric;
	const struct topo *topo = fabric->topo;
	uint32_t host = topo->nodes[node].host;

	if (fabric_process(fabric, node))
		return;
	if (packer->units++ % packer->pack == 0)
		fabric->processes[fabric->process_count++] = (struct process){
			.fabric = fabric,
			.name = topo_owner_name(topo, node),
			.nodes = g_array_new(false, false, sizeof(uint32_t)),
		};

	struct process *process = &fabric->processes[fabric->process_count - 1];

	if (host == TOPO_NONE)
		place(process, node);
	else
		for (unsigned i = 0; i < topo->hosts[host].adapter_count; i++)
			place(process, topo->hosts[host].adapters[i]);
}

/* Its hosts follow it, so that packing keeps them together. An aggregation node is part of it. */
static void place_switch(struct packer *packer, uint32_t node)
{
	const struct topo *topo = packer->fabric->topo;

	place_unit(packer, node);
	for (unsigned port = 1; port <= topo->nodes[node].port_count; port++) {
		uint32_t peer = topo_peer(topo, (struct topo_end){ node, port }).node;

		if (peer == TOPO_NONE || topo->nodes[peer].type == TOPO_SWITCH ||
		    fabric_process(packer->fabric, peer))
			continue;
		if (topo->nodes[peer].host == TOPO_NONE)
			place(fabric_process(packer->fabric, node), peer);
		else
			place_unit(packer, peer);
	}
}

/* More processes than cores would only add context switches to each packet's way. */
static unsigned automatic_pack(unsigned units)
{
	unsigned processes = PACKED_PROCESSES_MAX;
	cpu_set_t cpus;

	if (units <= UNPACKED_MAX)
		return 1;
	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		processes = MIN(processes, (unsigned)CPU_COUNT(&cpus));
	return (units + processes - 1) / processes;
}

void layout_place_nodes(struct fabric *fabric)
{
	const struct topo *topo = fabric->topo;
	unsigned units = topo->switch_count + topo->host_count;
	struct packer packer = { fabric, fabric->options.pack, 0 };

	fabric->options.lazy |= units > UNPACKED_MAX;
	if (!packer.pack)
		packer.pack = automatic_pack(units);
	fabric->processes = g_new0(struct process, topo->node_count);
	fabric->placements = g_new0(struct placement, topo->node_count);
	for (uint32_t node = 0; node < topo->node_count; node++)
		if (topo->nodes[node].type == TOPO_SWITCH)
			place_switch(&packer, node);
	for (uint32_t node = 0; node < topo->node_count; node++)
		place_unit(&packer, node);
}

/* Enough to fill the longest possible path, so that it is credit that stalls a sender. */
static struct pool_quota adapter_quota(const struct topo *topo)
{
	unsigned cables = MIN(topo->switch_count, PATH_SWITCHES_MAX) + 2;
	uint64_t adapters = topo->node_count - topo->switch_count;
	struct pool_quota quota = {
		.reserve = { RESERVE_SMALL, WINDOW_LARGE },
		.shared = { cables * WINDOW_SMALL, cables * WINDOW_LARGE },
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

static size_t heap_size(const struct fabric *fabric, const struct pool_quota *adapter)
{
	const struct pool_quota sw = switch_quota(fabric->topo);
	const struct topo *topo = fabric->topo;
	size_t size = topo->cable_count * heap_footprint(cable_size(cable_slots(topo))) +
		      topo->switch_count * heap_footprint(pool_size(&sw)) +
		      (topo->node_count - topo->switch_count) * heap_footprint(pool_size(adapter));

	for (unsigned i = 0; i < fabric->process_count; i++)
		size += heap_footprint(doorbell_size(fabric->processes[i].slot_count));
	return size;
}

bool layout_share_memory(struct fabric *fabric, GError **error)
{
	const struct topo *topo = fabric->topo;
	const struct pool_quota adapter = adapter_quota(topo), sw = switch_quota(topo);
	unsigned slots = cable_slots(topo);

	if (!heap_start(heap_size(fabric, &adapter), fabric->dir->path, error))
		return false;
	for (unsigned i = 0; i < fabric->process_count; i++) {
		struct process *process = &fabric->processes[i];

		process->doorbell = heap_alloc(doorbell_size(process->slot_count));
		doorbell_init(process->doorbell, process->slot_count);
	}
	fabric->cables = g_new(struct cable *, topo->cable_count);
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		fabric->cables[cable] = cable_init(heap_alloc(cable_size(slots)), slots);
	fabric->pools = g_new(struct pool *, topo->node_count);
	for (uint32_t node = 0; node < topo->node_count; node++) {
		const struct pool_quota *quota =
			topo->nodes[node].type == TOPO_SWITCH ? &sw : &adapter;

		fabric->pools[node] = pool_init(heap_alloc(pool_size(quota)), quota);
	}
	return true;
}
