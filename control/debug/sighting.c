#include "control/debug/sighting.h"

#include "dataplane/ethernet/router.h"
#include "dataplane/node/marks.h"
#include "dataplane/switch/adaptive.h"

static struct standing standing_at(const struct port *port, unsigned index, unsigned place)
{
	const struct lane *lane = &port->lanes[index];
	const struct queued *queued = queue_at(&lane->queue, place);
	struct standing standing = {
		.is_found = true,
		.port = port->number,
		.vl = (uint8_t)lane_vl(index),
		.bytes = queued->pkt.bytes,
		.ahead = place,
		.blocks = flow_blocks(queued->pkt.size),
		.credit_blocks = lane_credit(lane),
		.since_ps = queued->since_ps,
	};

	while (place--)
		standing.ahead_blocks += flow_blocks(queue_at(&lane->queue, place)->pkt.size);
	return standing;
}

struct standing sighting_find(const struct port *port, const uint8_t *bytes)
{
	for (unsigned index = 0; index < PORT_LANES; index++)
		for (unsigned place = 0; place < port->lanes[index].queue.count; place++)
			if (queue_at(&port->lanes[index].queue, place)->pkt.bytes == bytes)
				return standing_at(port, index, place);
	return (struct standing){ 0 };
}

struct standing sighting_find_oldest(const struct port *port)
{
	struct standing oldest = { .since_ps = PS_NEVER };

	for (unsigned index = 0; index < PORT_LANES; index++) {
		const struct queue *queue = &port->lanes[index].queue;

		if (queue->count && queue_at(queue, 0)->since_ps < oldest.since_ps)
			oldest = standing_at(port, index, 0);
	}
	return oldest;
}

struct standing sighting_find_occupant(const struct port *port, unsigned vl,
				       const struct port *input, unsigned input_vl)
{
	const struct queue *queue = &port->lanes[vl].queue;

	for (unsigned place = queue->count; place--;) {
		const struct queued *queued = queue_at(queue, place);

		if (queued->hold && queued->hold->input == input && queued->pkt.vl == input_vl)
			return standing_at(port, vl, place);
	}
	return (struct standing){ 0 };
}

void sighting_keep_up(const struct port *port, struct standing *standing)
{
	const struct queue *queue = &port->lanes[lane_index(standing->vl)].queue;
	/* A fault may have put one packet back at the head. */
	unsigned place = MIN(standing->ahead + 2, queue->count);

	while (place && queue_at(queue, place - 1)->pkt.bytes != standing->bytes)
		place--;
	standing->is_found = place != 0;
	standing->ahead = place - standing->is_found;
}

static void note_packet(struct sighting *sighting, struct node *node, struct topo_end input,
			const struct pkt *pkt)
{
	*sighting = (struct sighting){ .input = input, .pkt = *pkt };
	sighting->pkt.size = MIN(pkt->size, sizeof(sighting->bytes));
	memcpy(sighting->bytes, pkt->bytes, node_stored_size(node, &sighting->pkt));
	marks_write(sighting->bytes, &sighting->pkt);
	if (node->type != NODE_SWITCH)
		return;

	const struct ib_switch *sw = switch_of(node);
	const struct port_group *group = sw->router ? router_group(sw, pkt->dlid) : NULL;

	for (unsigned i = 0; group && i < group->count; i++)
		ib_port_mask_add(&sighting->group, group->ports[i]);
	sighting->table_port = switch_lft_port(sw, pkt->dlid);
	if (pkt->marks & PKT_ADAPTIVE)
		sighting->group = adaptive_group_mask(sw, adaptive_number_of(sw, pkt->dlid));
}

/* All that receiving a packet can change, and that tells of its fate. */
struct traces {
	uint64_t drops[DROP_COUNT];
	uint64_t managed;
	unsigned queued[NODE_PORTS_MAX + 1][PORT_LANES];
};

static void read_traces(struct traces *traces, const struct node *node)
{
	*traces = (struct traces){ .managed = node->ports[0].counters.rcv_packets };
	for (unsigned number = 0; number <= node->identity.port_count; number++) {
		const struct port *port = &node->ports[number];

		for (enum drop drop = 0; drop < DROP_COUNT; drop++)
			traces->drops[drop] += port->counters.drops[drop];
		for (unsigned index = 0; index < PORT_LANES; index++)
			traces->queued[number][index] = port->lanes[index].queue.count;
	}
}

static void note_output(struct sighting *sighting, const struct port *port, unsigned index)
{
	ib_port_mask_add(&sighting->outputs, port->number);
	if (sighting->standing.is_found)
		return;
	sighting->fate = FATE_QUEUED;
	sighting->standing = sighting->is_managed
				     ? standing_at(port, index, port->lanes[index].queue.count - 1)
				     : sighting_find(port, sighting->pkt.bytes);
}

void sighting_receive(struct sighting *sighting, struct port *port, const struct pkt *pkt,
		      uint32_t node_index)
{
	struct node *node = port->node;
	struct traces before, after;

	note_packet(sighting, node, (struct topo_end){ node_index, port->number }, pkt);
	read_traces(&before, node);
	port_receive(port, pkt, 1);
	read_traces(&after, node);
	for (enum drop drop = 0; drop < DROP_COUNT; drop++)
		if (after.drops[drop] != before.drops[drop])
			sighting->drop = drop;
	sighting->fate = sighting->drop ? FATE_DROPPED : FATE_DELIVERED;
	sighting->is_managed = after.managed != before.managed;
	if (node->type != NODE_SWITCH)
		return;
	node_foreach_port(output, node)
		for (unsigned index = 0; index < PORT_LANES; index++)
			if (after.queued[output->number][index] >
			    before.queued[output->number][index])
				note_output(sighting, output, index);
}

void sighting_of_queued(struct sighting *sighting, const struct port *port,
			const struct standing *standing, uint32_t node_index)
{
	const struct queued *queued =
		queue_at(&port->lanes[lane_index(standing->vl)].queue, standing->ahead);
	struct topo_end input = { node_index, queued->hold ? queued->hold->input->number : 0 };

	note_packet(sighting, port->node, input, &queued->pkt);
	sighting->fate = FATE_QUEUED;
	sighting->standing = *standing;
	node_foreach_port(output, port->node)
		if (sighting_find(output, standing->bytes).is_found)
			ib_port_mask_add(&sighting->outputs, output->number);
}
