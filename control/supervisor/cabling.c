/* Telling each process of its neighbours and its cables. */
#include "control/assembly/nodes.h"
#include "control/supervisor/process.h"

static unsigned slot_of(const struct fabric *fabric, struct topo_end end)
{
	return fabric->placements[end.node].first_slot + end.port;
}

/* The cabled ports of a process, as an array of struct topo_end. */
static GArray *cabled_ports(const struct process *process)
{
	const struct topo *topo = process->fabric->topo;
	GArray *ends = g_array_new(false, false, sizeof(struct topo_end));

	for (unsigned i = 0; i < process->nodes->len; i++) {
		struct topo_end end = { g_array_index(process->nodes, uint32_t, i), 1 };

		for (; end.port <= topo->nodes[end.node].port_count; end.port++)
			if (topo_port_at(topo, end)->cable != TOPO_NONE)
				g_array_append_val(ends, end);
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
		.cable = fabric->cables[cable],
		.side = topo_end_equal(end, fabric->topo->cables[cable].ends[1]),
		.link = assembly_link(&fabric->topo->cables[cable]),
		.slot = slot_of(fabric, end),
		.peer_doorbell = fabric_process(fabric, peer.node)->doorbell,
		.peer_slot = slot_of(fabric, peer),
	};
}

static void ask_to_plug(struct process *process)
{
	g_autoptr(GArray) ends = cabled_ports(process);
	g_autofree struct shard_plug *plugs = g_new(struct shard_plug, ends->len);

	for (unsigned i = 0; i < ends->len; i++) {
		plugs[i].end = g_array_index(ends, struct topo_end, i);
		plugs[i].plug = plug_at(process->fabric, plugs[i].end);
	}

	g_autofree char *text = g_base64_encode((uint8_t *)plugs, ends->len * sizeof(*plugs));
	g_autoptr(json_t) request = json_pack("{ss ss}", "call", "plug", "plugs", text);

	introduce_neighbours(process, ends);
	process_ask(process, request, NULL);
}

bool cabling_plug_all(struct fabric *fabric, GError **error)
{
	for (unsigned i = 0; i < fabric->process_count; i++)
		ask_to_plug(&fabric->processes[i]);
	return processes_await(fabric, error);
}

void cabling_cut_off(const struct process *process)
{
	const struct fabric *fabric = process->fabric;
	g_autoptr(GArray) ends = cabled_ports(process);

	for (unsigned i = 0; i < ends->len; i++) {
		struct topo_end peer =
			topo_peer(fabric->topo, g_array_index(ends, struct topo_end, i));
		g_autoptr(json_t) request = json_pack("{ss si si}", "call", "unplug", "node",
						      peer.node, "port", peer.port);

		process_tell(fabric_process(fabric, peer.node), request);
		json_decref(process_answer(fabric_process(fabric, peer.node), NULL));
	}
}
