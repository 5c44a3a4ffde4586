/* From the virtual output queues to the cable: VL15 first, then data VLs by arbitration. */
#include "dataplane/link/fault.h"
#include "dataplane/link/internal.h"

enum {
	VL15_QUEUE_BLOCKS = 2048
};

/* What the driver asked for, and how much of it is still wanted. */
struct burst {
	struct pkt *next;
	unsigned packets_left;
	size_t bytes_left;
};

enum drop port_check_output(const struct port *port, unsigned vl, const struct pkt *pkt)
{
	const struct lane *lane = &port->lanes[lane_index(vl)];

	if (unlikely(vl == IB_VL_MANAGEMENT)) {
		if (port->state == PORT_DOWN)
			return DROP_INACTIVE;
		return lane->queued_blocks < VL15_QUEUE_BLOCKS ? DROP_NONE : DROP_VL15_FULL;
	}
	if (unlikely(port->state != PORT_ACTIVE))
		return DROP_INACTIVE;
	if (unlikely(!port_fits_mtu(port, pkt)))
		return DROP_TOO_LONG;
	if (unlikely(port->settings.enforce_pkeys_out) && !port_has_pkey(port, pkt->pkey))
		return DROP_PARTITION_OUT;
	return unlikely(node_now(port->node) < lane->stalled_until_ps) ? DROP_VL_STALLED
								       : DROP_NONE;
}

void port_enqueue(struct port *port, unsigned vl, const struct pkt *pkts, unsigned count,
		  struct hold *hold)
{
	struct lane *lane = &port->lanes[lane_index(vl)];

	if (!lane->queue.count) {
		lane->head_since_ps = node_now(port->node);
		if (vl != IB_VL_MANAGEMENT)
			port->queued_vls |= 1u << vl;
	}
	queue_push(&lane->queue, pkts, count, node_now(port->node), hold);
	lane->queued_blocks += count * flow_blocks(pkts->size);
	port_wake(port);
}

/* A multicast packet holds its input buffer until its last copy leaves. */
static void let_go(struct hold *hold, unsigned vl, unsigned blocks)
{
	if (unlikely(hold->copies > 1)) {
		hold->copies--;
		return;
	}
	credit_return(hold->input, vl, blocks);
	if (unlikely(hold->copies))
		g_free(hold);
}

/* Takes a run of packets off a lane. Only now is their input buffer free, and credited back. */
static void dequeue(struct port *port, unsigned index, unsigned count)
{
	struct lane *lane = &port->lanes[index];
	const struct queued *head = queue_at(&lane->queue, 0);
	unsigned blocks = count * flow_blocks(head->pkt.size);

	if (head->hold)
		let_go(head->hold, head->pkt.vl, blocks);
	lane->queued_blocks -= blocks;
	lane->head_since_ps = node_now(port->node);
	queue_pop(&lane->queue, count);
	if (!lane->queue.count)
		port->queued_vls &= ~(1u << index);
}

void output_discard(struct port *port, unsigned index, enum drop drop)
{
	port_drop(port, lane_head(&port->lanes[index]), 1, drop);
	dequeue(port, index, 1);
	if (!port->queued_vls)
		output_end_wait(port);
}

void output_discard_lane(struct port *port, unsigned index, enum drop drop)
{
	while (port->lanes[index].queue.count)
		output_discard(port, index, drop);
}

void output_end_wait(struct port *port)
{
	if (port->waiting_since_ps == PS_NEVER)
		return;

	ps_t waited_ps = node_now(port->node) - port->waiting_since_ps;

	port->counters.xmit_wait_ps += waited_ps;
	for (unsigned vls = port->waiting_vls; vls;)
		port->counters.vl_wait_ps[vls_take_first(&vls)] += waited_ps;
	port->waiting_since_ps = PS_NEVER;
}

/* Copies out up to `limit` packets that are like the first and from its input, on their next VL. */
static unsigned copy_run(struct pkt *out, const struct queue *queue, unsigned limit, unsigned vl)
{
	const struct queue from = *queue;
	const struct queued first = *queue_at(&from, 0);
	struct pkt leaving = first.pkt;
	unsigned count = 0;

	leaving.vl = (uint8_t)vl;
	for (; count < limit; count++) {
		const struct queued *next = queue_at(&from, count);

		if (next->hold != first.hold || !pkts_are_alike(&next->pkt, &first.pkt))
			break;
		leaving.bytes = next->pkt.bytes;
		out[count] = leaving;
	}
	return count;
}

/* How many packets of the head's size the burst and the credit allow; at least one. */
static unsigned run_limit(const struct lane *lane, const struct burst *burst)
{
	unsigned size = lane_head(lane)->size;
	unsigned limit = MIN(lane->queue.count, burst->packets_left);

	if ((size_t)limit * size > burst->bytes_left)
		limit = (unsigned)((burst->bytes_left + size - 1) / size);
	if (limit * flow_blocks(size) > lane_credit(lane))
		limit = lane_credit(lane) / flow_blocks(size);
	return limit;
}

static void count_sent(struct port_counters *counters, const struct pkt *pkt, unsigned count)
{
	counters->xmit_packets += count;
	counters->xmit_words += (uint64_t)count * pkt_words(pkt);
	counters->xmit_sl_words[pkt->sl] += (uint64_t)count * pkt_words(pkt);
	if (lid_is_multicast(pkt->dlid))
		counters->xmit_multicast_packets += count;
}

/* A packet that a fault duplicates stays at the head, and leaves again when it has credit. */
static bool stays_to_repeat(struct port *port, struct lane *lane, const struct pkt *pkt)
{
	lane->repeats_head = !lane->repeats_head && fault_duplicates(port, pkt);
	if (lane->repeats_head)
		port->node->driver->ops->buffer_share(pkt, 1);
	return lane->repeats_head;
}

/* Sends one packet of a VL, or a run of them if no other VL competes. */
static void serve(struct port *port, unsigned vl, bool is_alone, struct burst *burst)
{
	unsigned index = lane_index(vl);
	struct lane *lane = &port->lanes[index];
	unsigned limit = is_alone && likely(!port->faults) ? run_limit(lane, burst) : 1;
	unsigned count = copy_run(burst->next, &lane->queue, limit, vl);
	size_t bytes = (size_t)count * burst->next->size;

	if (likely(!port->faults) || !stays_to_repeat(port, lane, burst->next))
		dequeue(port, index, count);
	lane->fctbs += count * flow_blocks(burst->next->size);
	lane->expiries_in_a_row = 0;
	count_sent(&port->counters, burst->next, count);
	burst->next += count;
	burst->packets_left -= count;
	burst->bytes_left -= MIN(bytes, burst->bytes_left);
}

/* Serves VL15, or else a data VL that has a packet and credit for it. False if there is none. */
static bool serve_next_vl(struct port *port, struct burst *burst)
{
	unsigned head_blocks[PORT_DATA_VLS];
	unsigned ready_vls = 0;

	if (unlikely(port->lanes[lane_index(IB_VL_MANAGEMENT)].queue.count)) {
		serve(port, IB_VL_MANAGEMENT, false, burst);
		return true;
	}
	for (unsigned vls = port->queued_vls; vls;) {
		unsigned vl = vls_take_first(&vls);

		head_blocks[vl] = flow_blocks(lane_head(&port->lanes[vl])->size);
		if (head_blocks[vl] <= lane_credit(&port->lanes[vl]))
			ready_vls |= 1u << vl;
	}
	if (!ready_vls)
		return false;
	if (ready_vls & (ready_vls - 1))
		serve(port, arbiter_pick(&port->arbiter, ready_vls, head_blocks), false, burst);
	else
		serve(port, vls_take_first(&ready_vls), true, burst);
	return true;
}

unsigned port_transmit(struct port *port, struct pkt *pkts, unsigned limit, size_t byte_limit)
{
	struct burst burst = { pkts, limit, byte_limit };
	bool wire_is_idle = false;

	if (port->has_senders)
		port->node->ops->refill(port);
	while (burst.packets_left && burst.bytes_left && !wire_is_idle)
		wire_is_idle = !serve_next_vl(port, &burst);

	unsigned count = limit - burst.packets_left;

	if (count) {
		output_end_wait(port);
		if (port->has_senders)
			port_wake(port);
	}
	if (port->queued_vls) {
		if (wire_is_idle) {
			output_end_wait(port);
			port->waiting_since_ps = node_now(port->node);
			port->waiting_vls = port->queued_vls;
		}
		lifetime_watch(port);
	}
	return count;
}
