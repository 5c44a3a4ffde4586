/* Which process runs which nodes. */
#include <sched.h>

#include "control/supervisor/fabric.h"
#include "topo/lookup.h"

enum {
	/* Up to this many switches and hosts get a process each; more are packed, and lazy. */
	UNPACKED_MAX = 256,
	PACKED_PROCESSES_MAX = 16,
};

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

/* Others may still point to one that has retired, so none is ever freed. */
static void add_process(struct fabric *fabric, const char *name)
{
	GPtrArray *retired = fabric->retired;
	struct process *process = retired->len ? g_ptr_array_steal_index(retired, retired->len - 1)
					       : g_new0(struct process, 1);

	if (!process->nodes)
		process->nodes = g_array_new(false, false, sizeof(uint32_t));
	g_free(process->name);
	process->name = g_strdup(name);
	process->fabric = fabric;
	process->slot_count = 0;
	process->pid = 0;
	fabric->processes[fabric->process_count++] = process;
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
		add_process(fabric, topo_owner_name(topo, node));

	struct process *process = fabric->processes[fabric->process_count - 1];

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
	bool is_new = !fabric_process(packer->fabric, node);

	place_unit(packer, node);
	for (unsigned port = 1; port <= topo->nodes[node].port_count; port++) {
		uint32_t peer = topo_peer(topo, (struct topo_end){ node, port }).node;

		if (peer == TOPO_NONE || topo->nodes[peer].type == TOPO_SWITCH ||
		    fabric_process(packer->fabric, peer))
			continue;
		if (topo->nodes[peer].host == TOPO_NONE && is_new)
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

	if (!fabric->placements) {
		fabric->options.lazy |= units > UNPACKED_MAX;
		fabric->placements = g_new0(struct placement, topo->node_count);
		fabric->retired = g_ptr_array_new();
	}
	if (!packer.pack)
		packer.pack = automatic_pack(units);
	fabric->processes = g_renew(struct process *, fabric->processes,
				    fabric->process_count + topo->node_count);
	for (uint32_t node = 0; node < topo->node_count; node++)
		if (topo->nodes[node].type == TOPO_SWITCH)
			place_switch(&packer, node);
	for (uint32_t node = 0; node < topo->node_count; node++)
		place_unit(&packer, node);
}
