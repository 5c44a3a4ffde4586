#include "control/sim/links.h"

void sim_tally_begin(struct sim_fabric *fabric)
{
	for (struct topo_end end = { 0 }; end.node < fabric->topo->node_count; end.node++)
		for (end.port = 0; end.port <= fabric->topo->nodes[end.node].port_count;
		     end.port++) {
			struct port_counters *counters =
				port_counters(sim_fabric_port(fabric, end));

			*counters = (struct port_counters){ .resets = counters->resets + 1 };
		}
}

static void add_drops(struct sim_tally *tally, struct topo_end end,
		      const struct port_counters *counters)
{
	for (enum drop kind = DROP_NONE + 1; kind < DROP_COUNT; kind++) {
		struct sim_drop *drop = &tally->drops[kind];

		drop->packets += counters->drops[kind];
		if (counters->drops[kind] > drop->worst_packets) {
			drop->worst_packets = counters->drops[kind];
			drop->worst = end;
		}
	}
}

/* The data counters leave out the VCRC, and as much of a RoCE frame, which still take time. */
static struct sim_link read_link(struct sim_tally *tally, struct port *port)
{
	const struct port_counters *counters = port_counters(port);
	unsigned uncounted = IB_VCRC_SIZE + port_wire_overhead(port);

	if (port_is_ethernet(port)) {
		tally->pause_frames += counters->xmit_pauses;
		tally->ecn_marks += counters->xmit_fecn;
		tally->cnps += counters->rcv_becn;
	}
	return (struct sim_link){
		.bytes = 4 * counters->xmit_words + uncounted * counters->xmit_packets,
		.packets = counters->xmit_packets,
		.wait_ps = counters->xmit_wait_ps,
	};
}

void sim_tally_read(struct sim_tally *tally, struct sim_fabric *fabric)
{
	const struct topo *topo = fabric->topo;

	*tally = (struct sim_tally){ .links = g_new(struct sim_link,
						    2 * (size_t)topo->cable_count) };
	for (uint32_t index = 0; index < 2 * topo->cable_count; index++)
		tally->links[index] =
			read_link(tally, sim_fabric_port(fabric, sim_link_sender(topo, index)));
	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++)
		for (end.port = 0; end.port <= topo->nodes[end.node].port_count; end.port++)
			add_drops(tally, end, &sim_fabric_port(fabric, end)->counters);
}

void sim_tally_clear(struct sim_tally *tally)
{
	g_clear_pointer(&tally->links, g_free);
}
