/* From the virtual output queues to the cable: VLs by arbitration, then input ports in turn. */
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

static struct voq *find_voq(struct port *port, struct lane *lane, struct port *input)
{
	unsigned number = input ? input->number : 0;

	if (unlikely(!lane->voqs))
		lane->voqs = g_new0(struct voq *, port->node->identity.port_count + 1);
	if (unlikely(!lane->voqs[number])) {
		lane->voqs[number] = g_new0(struct voq, 1);
		lane->voqs[number]->input = input;
	}
	return lane->voqs[number];
}

static void join_ring(struct port *port, unsigned index, struct voq *voq)
{
	struct lane *lane = &port->lanes[index];

	if (lane->last) {
		voq->next = lane->last->next;
		lane->last->next = voq;
	} else {
		voq->next = voq;
		lane->head_since_ps = node_now(port->node);
		if (index < PORT_DATA_VLS)
			port->queued_vls |= 1u << index;
	}
	lane->last = voq;
}

static void leave_ring(struct port *port, unsigned index, struct voq *voq)
{
	struct lane *lane = &port->lanes[index];
	struct voq *before = lane->last;

	if (voq->next == voq) {
		lane->last = NULL;
		port->queued_vls &= ~(1u << index);
		return;
	}
	while (before->next != voq)
		before = before->next;
	before->next = voq->next;
	if (lane->last == voq)
		lane->last = before;
}

void port_enqueue(struct port *port, unsigned vl, struct port *input, const struct pkt *pkts,
		  unsigned count, struct fanout *fanout)
{
	unsigned index = lane_index(vl);
	struct lane *lane = &port->lanes[index];
	struct voq *voq = find_voq(port, lane, input);

	if (!voq->queue.count)
		join_ring(port, index, voq);
	queue_push(&voq->queue, pkts, count, node_now(port->node), fanout);
	lane->queued_blocks += count * flow_blocks(pkts->size);
	port_wake(port);
}

/* Whether this copy was the last one to hold the input buffer. */
static bool fanout_leave(struct fanout *fanout)
{
	if (--fanout->copies)
		return false;
	g_free(fanout);
	return true;
}

/* Takes `count` like packets off `voq`. Only now is their input buffer free, and credited back. */
static void dequeue(struct port *port, unsigned index, struct voq *voq, unsigned count)
{
	const struct queued *head = queue_at(&voq->queue, 0);
	unsigned blocks = count * flow_blocks(head->pkt.size);

	if ((likely(!head->fanout) || fanout_leave(head->fanout)) && voq->input)
		credit_return(voq->input, head->pkt.vl, blocks);
	port->lanes[index].queued_blocks -= blocks;
	queue_pop(&voq->queue, count);
	if (!voq->queue.count)
		leave_ring(port, index, voq);
}

void output_discard(struct port *port, unsigned index, struct voq *voq, enum drop drop)
{
	port_drop(port, &queue_at(&voq->queue, 0)->pkt, 1, drop);
	dequeue(port, index, voq, 1);
	if (!port->queued_vls)
		output_end_wait(port);
}

void output_discard_lane(struct port *port, unsigned index, enum drop drop)
{
	const struct lane *lane = &port->lanes[index];

	while (lane->last)
		output_discard(port, index, lane->last->next, drop);
}

void output_end_wait(struct port *port)
{
	if (port->waiting_since_ps == PS_NEVER)
		return;
	port->counters.xmit_wait_ps += node_now(port->node) - port->waiting_since_ps;
	port->waiting_since_ps = PS_NEVER;
}

/* Copies out up to `limit` packets that are like the queue's first, giving them their next VL. */
static unsigned copy_run(struct pkt *out, const struct queue *queue, unsigned limit, unsigned vl)
{
	const struct queue from = *queue;
	const struct pkt first = queue_at(&from, 0)->pkt;
	struct pkt leaving = first;
	unsigned count = 0;

	leaving.vl = (uint8_t)vl;
	for (; count < limit && pkts_are_alike(&queue_at(&from, count)->pkt, &first); count++) {
		leaving.bytes = queue_at(&from, count)->pkt.bytes;
		out[count] = leaving;
	}
	return count;
}

/* How many packets of the head's size the burst and the credit allow; at least one. */
static unsigned run_limit(const struct lane *lane, const struct burst *burst)
{
	const struct queue *queue = &lane->last->next->queue;
	unsigned size = lane_head(lane)->size;
	unsigned limit = MIN(queue->count, burst->packets_left);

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
	if (lid_is_multicast(pkt->dlid))
		counters->xmit_multicast_packets += count;
}

/* Serves the queue whose turn it is: one packet, or a run of them if nothing else competes. */
static void serve(struct port *port, unsigned vl, bool only_vl, struct burst *burst)
{
	unsigned index = lane_index(vl);
	struct lane *lane = &port->lanes[index];
	struct voq *voq = lane->last->next;
	bool alone = only_vl && voq == lane->last && !queue_at(&voq->queue, 0)->fanout;
	unsigned count = copy_run(burst->next, &voq->queue, alone ? run_limit(lane, burst) : 1, vl);
	size_t bytes = (size_t)count * burst->next->size;

	dequeue(port, index, voq, count);
	if (voq->queue.count)
		lane->last = voq;
	lane->fctbs += count * flow_blocks(burst->next->size);
	lane->head_since_ps = node_now(port->node);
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

	if (unlikely(port->lanes[lane_index(IB_VL_MANAGEMENT)].last)) {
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
		if (wire_is_idle && port->waiting_since_ps == PS_NEVER)
			port->waiting_since_ps = node_now(port->node);
		lifetime_watch(port);
	}
	return count;
}
