/* From the virtual output queues to the cable: VL15 first, then data VLs by arbitration. */
#include "dataplane/link/fault_stage.h"
#include "dataplane/link/internal.h"

enum {
	VL15_QUEUE_BLOCKS = 2048
};

/* What the driver asked for, and how much of it is still wanted. */
struct burst {
	struct pkt *next;
	unsigned packets_left;
	size_t bytes_left;
	bool takes_time; /* see port_begin_sending() */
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
	if (unlikely(port->lifetimes) &&
	    node_now(port->node) < port->lifetimes->lanes[vl].stalled_until_ps)
		return DROP_VL_STALLED;
	return DROP_NONE;
}

static void note_new_head(struct port *port, unsigned index)
{
	if (unlikely(port->lifetimes))
		port->lifetimes->lanes[index].head_since_ps = node_now(port->node);
}

void port_enqueue(struct port *port, unsigned vl, const struct pkt *pkts, unsigned count,
		  struct hold *hold)
{
	struct lane *lane = &port->lanes[lane_index(vl)];
	ps_t loop_ps = hold ? hold->input->credit_loop_ps : 0;

	if (!lane->queue.count) {
		note_new_head(port, lane_index(vl));
		if (likely(vl != IB_VL_MANAGEMENT))
			port->queued_vls |= 1u << vl;
		else
			port->has_management = true;
	}
	if (!loop_ps)
		queue_push(&lane->queue, pkts, count, node_now(port->node), hold);
	else
		for (unsigned i = 0; i < count; i++)
			queue_insert(&lane->queue, &pkts[i], node_now(port->node) - loop_ps, hold);
	lane->queued_blocks += count * flow_blocks(pkts->size);
	port_wake(port);
}

/* A multicast packet holds its input buffer until its last copy leaves. */
static void let_go(struct leaving leaving)
{
	struct hold *hold = leaving.hold;

	if (!hold)
		return;
	if (unlikely(hold->copies > 1)) {
		hold->copies--;
		return;
	}
	credit_return(hold->input, leaving.vl, leaving.blocks);
	if (unlikely(hold->copies))
		g_free(hold);
}

/* Takes a run of packets off a lane, and returns what they still hold of their input buffer. */
static struct leaving dequeue(struct port *port, unsigned index, unsigned count)
{
	struct lane *lane = &port->lanes[index];
	const struct queued *head = queue_at(&lane->queue, 0);
	unsigned blocks = count * flow_blocks(head->pkt.size);
	const struct leaving leaving = { head->hold, (uint16_t)blocks, head->pkt.vl };

	lane->queued_blocks -= blocks;
	note_new_head(port, index);
	queue_pop(&lane->queue, count);
	if (lane->queue.count)
		return leaving;
	if (likely(index < PORT_DATA_VLS))
		port->queued_vls &= ~(1u << index);
	else
		port->has_management = false;
	return leaving;
}

struct pkt output_take_head(struct port *port, unsigned index)
{
	const struct pkt head = *lane_head(&port->lanes[index]);

	let_go(dequeue(port, index, 1));
	if (!port->queued_vls)
		output_end_wait(port);
	return head;
}

void output_put_head(struct port *port, unsigned index, struct pkt pkt)
{
	struct queue *queue = &port->lanes[index].queue;

	port_enqueue(port, lane_vl(index), &pkt, 1, NULL);
	/* The ring turns back by one, so that the last becomes the first. */
	*queue_at(queue, queue->capacity - 1) = *queue_at(queue, queue->count - 1);
	queue->head--;
	note_new_head(port, index);
}

void output_discard(struct port *port, unsigned index, enum drop drop)
{
	port_drop(port, lane_head(&port->lanes[index]), 1, drop);
	output_take_head(port, index);
	if (unlikely(port->faults))
		fault_stage_forget_head(port->faults, index);
}

void output_discard_lane(struct port *port, unsigned index, enum drop drop)
{
	while (port->lanes[index].queue.count)
		output_discard(port, index, drop);
	if (unlikely(port->faults))
		fault_stage_discard(port->faults, index, drop);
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

static void begin_wait(struct port *port)
{
	if (port->waiting_since_ps != PS_NEVER && port->waiting_vls == port->queued_vls)
		return;
	output_end_wait(port);
	port->waiting_since_ps = node_now(port->node);
	port->waiting_vls = port->queued_vls;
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
	counters->by_sl[pkt->sl].xmit_words += (uint64_t)count * pkt_words(pkt);
	if (lid_is_multicast(pkt->dlid))
		counters->xmit_multicast_packets += count;
}

/* Sends one packet of a VL, or a run of them if no other VL competes. */
static void serve(struct port *port, unsigned vl, bool is_alone, struct burst *burst)
{
	unsigned index = lane_index(vl);
	struct lane *lane = &port->lanes[index];
	unsigned limit = is_alone && !burst->takes_time && likely(!port->faults)
				 ? run_limit(lane, burst)
				 : 1;
	unsigned count = copy_run(burst->next, &lane->queue, limit, vl);
	size_t bytes = (size_t)count * burst->next->size;

	/* A packet that a fault duplicates leaves again when it has credit. */
	if (likely(!port->faults) || !fault_stage_repeats(port->faults, index)) {
		if (burst->takes_time)
			port->leaving = dequeue(port, index, count);
		else
			let_go(dequeue(port, index, count));
	}
	if (!port_is_ethernet(port))
		lane->fctbs += count * flow_blocks(burst->next->size);
	if (unlikely(port->lifetimes))
		port->lifetimes->lanes[index].expiries_in_a_row = 0;
	count_sent(&port->counters, burst->next, count);
	if (unlikely(port->faults))
		fault_stage_strike(port->faults, burst->next);
	burst->next += count;
	burst->packets_left -= count;
	burst->bytes_left -= MIN(bytes, burst->bytes_left);
}

/* Serves VL15, or else a data VL that has a packet and credit for it. False if there is none. */
static bool serve_next_vl(struct port *port, struct burst *burst)
{
	unsigned head_blocks[PORT_DATA_VLS];
	unsigned ready_vls = 0;

	if (unlikely(port->has_management)) {
		serve(port, IB_VL_MANAGEMENT, false, burst);
		return true;
	}
	for (unsigned vls = port->queued_vls & ~port->jammed_vls; vls;) {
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

static unsigned transmit(struct port *port, struct burst burst)
{
	unsigned limit = burst.packets_left;
	bool wire_is_idle = false;

	if (port->has_senders)
		port->node->ops->refill(port);
	if (unlikely(port->faults))
		fault_stage_begin(port->faults);
	while (burst.packets_left && burst.bytes_left && !wire_is_idle)
		wire_is_idle = !serve_next_vl(port, &burst);

	unsigned count = limit - burst.packets_left;

	if (count) {
		output_end_wait(port);
		if (port->has_senders)
			port_wake(port);
	}
	if (port->queued_vls) {
		if (wire_is_idle)
			begin_wait(port);
		if (unlikely(port->lifetimes))
			lifetime_watch(port);
	}
	return count;
}

FLATTEN unsigned port_transmit(struct port *port, struct pkt *pkts, unsigned limit,
			       size_t byte_limit)
{
	return transmit(port, (struct burst){ pkts, limit, byte_limit, false });
}

FLATTEN bool port_begin_sending(struct port *port, struct pkt *pkt)
{
	return transmit(port, (struct burst){ pkt, 1, SIZE_MAX, true }) != 0;
}

void port_end_sending(struct port *port)
{
	let_go(port->leaving);
	port->leaving.hold = NULL;
}
