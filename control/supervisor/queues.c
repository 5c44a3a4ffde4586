/* The call "queues". */
#include "control/supervisor/calls.h"
#include "control/supervisor/load.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

/* `flows` runs on through the records, which are in the order of the rows. */
static json_t *describe_inputs(const struct queued_flow **flows, unsigned packets)
{
	json_t *inputs = json_array();

	while (packets) {
		unsigned port = (*flows)->in_port, sum = 0;

		for (; sum < packets && (*flows)->in_port == port; ++*flows)
			sum += (*flows)->packets;
		json_array_append_new(inputs, json_pack("{si si}", "port", port, "packets", sum));
		packets -= sum;
	}
	return inputs;
}

static json_t *describe_lane(const struct topo *topo, const struct port_vitals *port,
			     unsigned index, const struct queued_flow **flows)
{
	const struct lane_vitals *lane = &port->lanes[index];
	ps_t waited_ps = lane->packets ? port->time_ps - lane->head_since_ps : 0;

	return json_pack("{ss ss si si si so si sb sI so}", "port",
			 topo_port_name(topo, port->load.end).text, "peer",
			 topo_port_name(topo, topo_peer(topo, port->load.end)).text, "vl",
			 lane_vl(index), "packets", lane->packets, "blocks", lane->blocks,
			 "credit_blocks",
			 index < PORT_DATA_VLS ? json_integer(lane->credit_blocks) : json_null(),
			 "held_blocks", lane->held_blocks, "starved", lane->is_starved,
			 "head_wait_us", (json_int_t)(waited_ps / PS_PER_US), "inputs",
			 describe_inputs(flows, lane->packets));
}

enum detail {
	DETAIL_WAITING, /* lanes with packets to send */
	DETAIL_IN_USE,	/* and VL0, and those that hold buffer or lack some credit */
	DETAIL_ALL,
};

static bool is_shown(const struct port_vitals *port, unsigned index, enum detail detail)
{
	const struct lane_vitals *lane = &port->lanes[index];
	bool has_spent = index < PORT_DATA_VLS && port->state != PORT_DOWN &&
			 lane->credit_blocks < FLOW_WINDOW_BLOCKS;

	return lane->packets || detail == DETAIL_ALL ||
	       (detail == DETAIL_IN_USE && (!index || lane->held_blocks || has_spent));
}

static void add_rows(json_t *rows, const struct topo *topo, const struct vitals *vitals,
		     const GArray *only, enum detail detail)
{
	const struct queued_flow *flows = (struct queued_flow *)vitals->records[VITALS_FLOWS]->data;

	vitals_foreach(struct port_vitals, port, vitals, VITALS_PORTS) {
		bool is_wanted = !only;

		for (unsigned i = 0; only && i < only->len; i++)
			is_wanted |= topo_end_equal(port->load.end,
						    g_array_index(only, struct topo_end, i));
		if (topo_port_at(topo, port->load.end)->cable == TOPO_NONE)
			continue;
		for (unsigned index = 0; index < PORT_LANES; index++) {
			if (!is_shown(port, index, detail))
				continue;

			g_autoptr(json_t) row = describe_lane(topo, port, index, &flows);

			if (is_wanted)
				json_array_append(rows, row);
		}
	}
}

json_t *api_queues(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	g_autoptr(GArray) ends = NULL;
	g_autoptr(json_t) rows = json_array();
	enum detail detail = api_has(call, "node") ? DETAIL_IN_USE : DETAIL_WAITING;
	struct vitals vitals;

	if (api_has(call, "node") && !(ends = api_ports(call, "node", error)))
		return NULL;
	vitals_init(&vitals);
	if (!ends)
		load_fetch_vitals(fabric, &vitals);

	bool ok = !ends || load_fetch_nodes(fabric, ends, &vitals, error);

	add_rows(rows, fabric->topo, &vitals, ends, api_flag(call, "all") ? DETAIL_ALL : detail);
	vitals_clear(&vitals);
	return ok ? json_pack("{sO so*}", "queues", rows, "silent",
			      ends ? NULL : processes_silent(fabric))
		  : NULL;
}
