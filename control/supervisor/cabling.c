#include "control/supervisor/cabling.h"

#include "control/assembly/nodes.h"
#include "control/supervisor/ethernet.h"
#include "control/supervisor/events.h"
#include "control/supervisor/process.h"
#include "control/supervisor/stock.h"
#include "topo/speeds.h"

static bool belongs_plugged(const struct fabric *fabric, uint32_t cable)
{
	const struct topo_end *ends = fabric->topo->cables[cable].ends;

	return !fabric->wires[cable]->is_pulled && topo_cable_links(fabric->topo, cable) &&
	       fabric_node_is_on(fabric, ends[0].node) && fabric_node_is_on(fabric, ends[1].node);
}

/* The ports of a process whose cables should be as `is_plugged` says, and are not. */
static GArray *ports_to_change(const struct process *process, bool is_plugged)
{
	const struct fabric *fabric = process->fabric;
	GArray *ends = g_array_new(false, false, sizeof(struct topo_end));

	for (unsigned i = 0; i < process->nodes->len; i++) {
		struct topo_end end = { g_array_index(process->nodes, uint32_t, i), 1 };

		for (; end.port <= fabric->topo->nodes[end.node].port_count; end.port++) {
			uint32_t cable = topo_port_at(fabric->topo, end)->cable;

			if (cable != TOPO_NONE && fabric->wires[cable]->is_plugged != is_plugged &&
			    belongs_plugged(fabric, cable) == is_plugged)
				g_array_append_val(ends, end);
		}
	}
	return ends;
}

static void ask_to_meet(struct process *process, json_t *doorbells, struct channel_fds *fds)
{
	g_autoptr(json_t) request = json_pack("{ss sO}", "call", "meet", "doorbells", doorbells);

	process_ask(process, request, fds);
	json_array_clear(doorbells);
	fds->count = 0;
}

static void introduce_neighbours(struct process *process, const GArray *ends)
{
	const struct fabric *fabric = process->fabric;
	g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
	g_autoptr(json_t) doorbells = json_array();
	struct channel_fds fds = { 0 };

	for (unsigned i = 0; i < ends->len; i++) {
		struct topo_end peer =
			topo_peer(fabric->topo, g_array_index(ends, struct topo_end, i));
		struct process *neighbour = fabric_process(fabric, peer.node);

		if (!g_hash_table_add(met, neighbour))
			continue;
		if (fds.count == CHANNEL_MAX_FDS)
			ask_to_meet(process, doorbells, &fds);
		json_array_append_new(doorbells, json_integer(shard_address(neighbour->doorbell)));
		fds.fd[fds.count++] = neighbour->doorbell_fd;
	}
	ask_to_meet(process, doorbells, &fds);
}

static struct plug plug_at(const struct fabric *fabric, struct topo_end end)
{
	uint32_t cable = topo_port_at(fabric->topo, end)->cable;
	struct topo_end peer = topo_peer(fabric->topo, end);

	return (struct plug){
		.cable = fabric->wires[cable]->memory,
		.side = topo_end_equal(end, fabric->topo->cables[cable].ends[1]),
		.link = assembly_link(&(struct topo_cable){ .link = fabric->wires[cable]->link }),
		.peer_doorbell = fabric_process(fabric, peer.node)->doorbell,
		.peer_slot = fabric_slot(fabric, peer),
	};
}

static void tell_to_plug(struct process *process)
{
	g_autoptr(GArray) ends = ports_to_change(process, true);
	g_autofree struct shard_plug *plugs = g_new(struct shard_plug, ends->len);

	if (!ends->len)
		return;
	for (unsigned i = 0; i < ends->len; i++) {
		plugs[i].end = g_array_index(ends, struct topo_end, i);
		plugs[i].plug = plug_at(process->fabric, plugs[i].end);
	}

	g_autofree char *text = g_base64_encode((uint8_t *)plugs, ends->len * sizeof(*plugs));
	g_autoptr(json_t) request = json_pack("{ss ss}", "call", "plug", "plugs", text);

	introduce_neighbours(process, ends);
	process_tell(process, request);
}

static void tell_to_unplug(struct process *process)
{
	g_autoptr(GArray) ends = ports_to_change(process, false);
	json_t *ports = json_array();
	g_autoptr(json_t) request = json_pack("{ss so}", "call", "unplug", "ports", ports);

	for (unsigned i = 0; i < ends->len; i++) {
		struct topo_end end = g_array_index(ends, struct topo_end, i);

		json_array_append_new(ports,
				      json_pack("{si si}", "node", end.node, "port", end.port));
	}
	if (ends->len && process->channel)
		process_tell(process, request);
}

static bool ends_answer(const struct fabric *fabric, uint32_t cable)
{
	const struct topo_end *ends = fabric->topo->cables[cable].ends;

	return process_check(fabric_process(fabric, ends[0].node), NULL) &&
	       process_check(fabric_process(fabric, ends[1].node), NULL);
}

/* What is on a cable that an end has not let go of is left to the census. */
static void unplug_all(struct fabric *fabric)
{
	for (unsigned i = 0; i < fabric->process_count; i++)
		tell_to_unplug(fabric->processes[i]);
	processes_await(fabric, NULL);
	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++) {
		struct wire *wire = fabric->wires[cable];

		if (!wire->is_plugged || belongs_plugged(fabric, cable))
			continue;
		wire->is_plugged = false;
		fabric->cuts++;
		if (ends_answer(fabric, cable))
			cable_empty(wire->memory);
		else
			fabric->may_have_lost_buffers = true;
	}
	events_notice_cabling(fabric);
}

void cabling_cut_off(struct fabric *fabric)
{
	unplug_all(fabric);
	ethernet_tell_routes(fabric);
	processes_await(fabric, NULL);
}

static bool awaits_plugging(const struct fabric *fabric, uint32_t cable)
{
	return !fabric->wires[cable]->is_plugged && belongs_plugged(fabric, cable);
}

/* A process that has stopped answering may still have an old cable in that memory. */
bool cabling_update(struct fabric *fabric, GError **error)
{
	cabling_cut_off(fabric);
	if (!processes_check_running(fabric, error))
		return false;
	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		if (awaits_plugging(fabric, cable))
			stock_clean_wire(fabric->wires[cable]);
	for (unsigned i = 0; i < fabric->process_count; i++)
		tell_to_plug(fabric->processes[i]);
	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		fabric->wires[cable]->is_plugged = belongs_plugged(fabric, cable);
	ethernet_tell_routes(fabric);
	return processes_await(fabric, error);
}
