#include "control/debug/vitals.h"

#include "dataplane/adapter/adapter.h"
#include "dataplane/agent/agent.h"
#include "dataplane/ethernet/port.h"
#include "dataplane/link/fault.h"

void vitals_init(struct vitals *vitals)
{
	static const unsigned sizes[] = {
		[VITALS_PORTS] = sizeof(struct port_vitals),
		[VITALS_FLOWS] = sizeof(struct queued_flow),
		[VITALS_DROPS] = sizeof(struct drop_record),
	};

	for (enum vitals_kind kind = 0; kind < VITALS_KINDS; kind++)
		vitals->records[kind] = g_array_sized_new(false, false, sizes[kind], 1);
}

void vitals_clear(struct vitals *vitals)
{
	for (enum vitals_kind kind = 0; kind < VITALS_KINDS; kind++)
		g_clear_pointer(&vitals->records[kind], g_array_unref);
}

struct port_load vitals_load(struct port *port, uint32_t index)
{
	const struct port_counters *counters = port_counters(port);
	struct port_load load = {
		.end = { index, port->number },
		.xmit_bytes = 4 * counters->xmit_words,
		.xmit_packets = counters->xmit_packets,
		.wait_ps = counters->xmit_wait_ps,
		.mbps = port->state == PORT_ACTIVE ? link_rate_mbps(port->link.rate) : 0,
	};

	for (unsigned vl = 0; port->queued_vls >> vl; vl++)
		load.queued_blocks += port->lanes[vl].queued_blocks;
	return load;
}

static struct lane_vitals read_lane(const struct lane *lane, bool needs_credit)
{
	struct lane_vitals vitals = {
		.packets = lane->queue.count,
		.blocks = lane->queued_blocks,
		.credit_blocks = needs_credit ? (uint16_t)lane_credit(lane) : 0,
		.held_blocks = lane->held_blocks,
		.fctbs = lane->fctbs,
	};

	if (lane->queue.count) {
		vitals.head_since_ps = queue_at(&lane->queue, 0)->since_ps;
		vitals.is_starved =
			needs_credit && flow_blocks(lane_head(lane)->size) > lane_credit(lane);
	}
	return vitals;
}

static void add_port(GArray *ports, struct port *port, uint32_t index)
{
	struct port_vitals vitals = {
		.load = vitals_load(port, index),
		.time_ps = node_now(port->node),
		.lid = port->settings.lid,
		.lmc = port->settings.lmc,
		.withheld_vls = port->withheld_vls | port->stalled_vls,
		.has_manager = port->node->type == NODE_ADAPTER &&
			       agent_is_sm(adapter_of(port->node)->agent, port),
		.state = port->state,
	};

	vitals.fault_hits = fault_count_hits(port, FAULT_DROP) +
			    fault_count_hits(port, FAULT_CORRUPT) +
			    fault_count_hits(port, FAULT_BIT_ERRORS);
	for (unsigned lane = 0; lane < PORT_LANES; lane++)
		vitals.lanes[lane] = read_lane(&port->lanes[lane], lane < PORT_DATA_VLS);
	for (unsigned lane = 0; port_is_ethernet(port) && lane < ETHERNET_PRIORITIES; lane++)
		vitals.lanes[lane].held_blocks = port->ethernet->held_blocks[lane];
	g_array_append_val(ports, vitals);
}

static uint64_t flow_key(const struct queued_flow *flow)
{
	return (uint64_t)flow->in_port << 48 | (uint64_t)flow->in_vl << 40 |
	       (uint64_t)flow->sl << 32 | (uint64_t)flow->slid << 16 | flow->dlid;
}

static int compare_flows(const void *a, const void *b)
{
	return (flow_key(a) > flow_key(b)) - (flow_key(a) < flow_key(b));
}

static void add_flows(GArray *flows, const struct port *port, struct topo_end end, unsigned vl)
{
	const struct queue *queue = &port->lanes[lane_index(vl)].queue;
	g_autofree struct queued_flow *each = g_new(struct queued_flow, queue->count);

	for (unsigned i = 0; i < queue->count; i++) {
		const struct queued *queued = queue_at(queue, i);

		each[i] = (struct queued_flow){
			.end = end,
			.vl = (uint8_t)vl,
			.in_port = queued->hold ? queued->hold->input->number : 0,
			.in_vl = queued->pkt.vl,
			.sl = queued->pkt.sl,
			.slid = port_source_lid(port, &queued->pkt),
			.dlid = queued->pkt.dlid,
		};
	}
	qsort(each, queue->count, sizeof(*each), compare_flows);
	for (unsigned i = 0; i < queue->count; i++) {
		if (!i || compare_flows(&each[i - 1], &each[i]))
			g_array_append_val(flows, each[i]);
		g_array_index(flows, struct queued_flow, flows->len - 1).packets++;
	}
}

static void add_drops(GArray *drops, const struct port *port, struct topo_end end)
{
	for (enum drop drop = DROP_NONE + 1; port->drop_notes && drop < DROP_COUNT; drop++) {
		const struct drop_record record = { end, drop, port->counters.drops[drop],
						    port->drop_notes[drop] };

		if (record.count && record.last.is_set)
			g_array_append_val(drops, record);
	}
}

void vitals_add_node(struct vitals *vitals, struct node *node, uint32_t index)
{
	for (struct topo_end end = { index, 0 }; end.port <= node->identity.port_count;
	     end.port++) {
		struct port *port = &node->ports[end.port];

		add_port(vitals->records[VITALS_PORTS], port, index);
		add_drops(vitals->records[VITALS_DROPS], port, end);
		for (unsigned lane = 0; lane < PORT_LANES; lane++)
			if (port->lanes[lane].queue.count)
				add_flows(vitals->records[VITALS_FLOWS], port, end, lane_vl(lane));
	}
}
