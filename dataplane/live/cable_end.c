/* Where a port meets its cable: moves packets and credit between the two, past any taps. */
#include "dataplane/ethernet/pfc.h"
#include "dataplane/link/fault.h"
#include "dataplane/live/internal.h"
#include "dataplane/live/pacer.h"
#include "dataplane/live/strand.h"

enum {
	BURST = 256,
	/* No credit bounds an Ethernet cable, and a switch would take more for congestion. */
	ETHERNET_FRAMES_IN_FLIGHT = 32,
};

/* How long a link that a lossless capture holds back waits before it looks again. */
#define TAP_RETRY_PS (500 * PS_PER_US)

struct cable_end {
	struct worker *worker;
	struct port *port;
	struct strand *out, *in;
	struct neighbour *neighbour;
	unsigned slot, peer_slot;
	struct handshake handshake; /* as the far end was last told */
	bool is_paced;
	struct pacer pacer;
	struct timer retry;
	GSList *const *taps; /* the worker's list for this slot */
};

/* After the receiver has made credit or room. The fence pairs with the one in await(). */
static void satisfy(struct cable_end *end, enum strand_want want)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (atomic_load_explicit(&end->in->wants, memory_order_relaxed) & want) {
		atomic_fetch_and(&end->in->wants, ~(unsigned)want);
		worker_ring(end->worker, end->neighbour, end->peer_slot);
	}
}

/* The sender must look once more after this, for what came just before. */
static void await(struct cable_end *end, enum strand_want want)
{
	atomic_fetch_or(&end->out->wants, want);
	atomic_thread_fence(memory_order_seq_cst);
}

static void read_credit(struct cable_end *end)
{
	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++) {
		uint16_t fccl = atomic_load_explicit(&end->out->fccl[vl], memory_order_acquire);

		if (fccl != end->port->lanes[vl].fccl)
			port_receive_credit(end->port, vl, fccl);
	}
}

static void deliver(struct port *port, const struct pkt *pkts, unsigned count)
{
	struct worker *worker = worker_of(port->node);

	worker->handles += count;
	if (unlikely(worker->interceptor))
		worker->interceptor->receive(worker->interceptor, port, pkts, count);
	else
		port_receive(port, pkts, count);
}

static void receive_with_losses(struct port *port, const struct pkt *pkts, unsigned count)
{
	const struct pkt *run = pkts, *end = pkts + count;

	for (const struct pkt *pkt = pkts; pkt < end; pkt++) {
		if (!strand_is_loss(pkt))
			continue;
		deliver(port, run, (unsigned)(pkt - run));
		port_receive_flow_control(
			port,
			(struct flow_control){ .vl = pkt->vl,
					       .fctbs = pkt->size,
					       .fccl = port->lanes[lane_index(pkt->vl)].fccl });
		run = pkt + 1;
	}
	deliver(port, run, (unsigned)(end - run));
}

/* Returns how many packets are left. */
static unsigned receive_burst(struct cable_end *end)
{
	struct pkt pkts[BURST];
	unsigned left;
	unsigned count =
		rte_ring_sc_dequeue_burst_elem(end->in->ring, pkts, sizeof(*pkts), BURST, &left);

	if (count) {
		satisfy(end, STRAND_WANTS_ROOM);
		if (unlikely(atomic_load_explicit(&end->in->has_had_losses, memory_order_relaxed)))
			receive_with_losses(end->port, pkts, count);
		else
			deliver(end->port, pkts, count);
	}
	/* The rest waits until this burst has gone on its way, and other cables have had a turn. */
	if (left)
		doorbell_ring(end->worker->setup.doorbell, end->slot);
	port_wake(end->port);
	return left;
}

static void bring_up(struct cable_end *end, struct link_traits link)
{
	end->pacer = (struct pacer){ .ps_per_byte = 8.0 * PS_PER_US * end->worker->setup.slowdown /
						    link_rate_mbps(link.rate) };
	port_link_up(end->port, link);
	/* The far end may have come up first, and rung in vain. */
	doorbell_ring(end->worker->setup.doorbell, end->slot);
}

static void tell_far_end(struct cable_end *end, struct handshake handshake)
{
	end->handshake = handshake;
	atomic_store(&end->out->handshake, handshake);
	worker_ring(end->worker, end->neighbour, end->peer_slot);
}

static void enter_round(struct cable_end *end, uint32_t round)
{
	port_link_down(end->port);
	tell_far_end(end, (struct handshake){ 2 * round - 1, end->port->limits });
}

static void become_clean(struct cable_end *end)
{
	strand_discard(end->in);
	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++)
		atomic_store(&end->in->fccl[vl], 0);
	tell_far_end(end, (struct handshake){ end->handshake.step + 1, end->handshake.limits });
}

static void follow_handshake(struct cable_end *end, struct handshake far)
{
	struct link_traits link = end->port->cable;

	if (handshake_round(far) < handshake_round(end->handshake))
		return;
	if (handshake_round(far) > handshake_round(end->handshake))
		enter_round(end, handshake_round(far));
	if (!handshake_is_clean(end->handshake))
		become_clean(end);
	if (handshake_is_clean(far) && link_train(&link, end->handshake.limits, far.limits))
		bring_up(end, link);
}

void cable_end_retrain(struct port *port)
{
	struct cable_end *end = port->driver_state;

	if (!end)
		return;
	enter_round(end, handshake_round(end->handshake) + 1);
	doorbell_ring(end->worker->setup.doorbell, end->slot);
}

/* What was sent before a link went down still arrives. */
void cable_end_receive(struct cable_end *end)
{
	struct handshake far = atomic_load(&end->in->handshake);

	if (unlikely(end->port->state == PORT_DOWN) ||
	    (!receive_burst(end) && unlikely(far.step > end->handshake.step)))
		follow_handshake(end, far);
}

static void show_update(const struct port *port, const struct tap_point *at,
			struct flow_control update)
{
	if (!port_is_ethernet(port)) {
		tap_flow_control(at->tap, at->ring, at->point, update);
		return;
	}

	const struct pfc_frame frame = pfc_frame_of(port, update);

	tap_frame(at->tap, at->ring, at->point, (const uint8_t *)&frame, sizeof(frame));
}

static void send_credit(struct cable_end *end)
{
	struct flow_control update;
	bool sent = false;

	for (; port_next_flow_control(end->port, &update); sent = true) {
		for (const GSList *item = *end->taps; unlikely(item); item = item->next)
			show_update(end->port, item->data, update);
		atomic_store_explicit(&end->in->fccl[update.vl], update.fccl, memory_order_release);
	}
	if (sent)
		satisfy(end, STRAND_WANTS_CREDIT);
}

static unsigned free_slots(const struct cable_end *end)
{
	unsigned count = rte_ring_free_count(end->out->ring);
	unsigned capacity = rte_ring_get_capacity(end->out->ring);

	if (!port_is_ethernet(end->port) || capacity <= ETHERNET_FRAMES_IN_FLIGHT)
		return count;
	return count - MIN(count, capacity - ETHERNET_FRAMES_IN_FLIGHT);
}

/* How many packets the ring can take. If none, the receiver will ring when it has made room. */
static unsigned ring_room(struct cable_end *end)
{
	unsigned room = free_slots(end);

	if (likely(room))
		return room;
	await(end, STRAND_WANTS_ROOM);
	return free_slots(end);
}

static unsigned taps_room(const struct cable_end *end)
{
	unsigned room = UINT_MAX;

	for (const GSList *item = *end->taps; item; item = item->next) {
		const struct tap_point *at = item->data;
		unsigned own = tap_room(at->tap, at->ring);

		room = MIN(room, own);
	}
	return room;
}

static void show_to_taps(const struct cable_end *end, const struct pkt *pkts, unsigned count,
			 const struct note *note)
{
	for (const GSList *item = *end->taps; unlikely(item); item = item->next) {
		const struct tap_point *at = item->data;

		tap_packets(at->tap, at->ring, at->point, pkts, count, note);
	}
}

/* Taps also see a packet that is then lost. */
static void pass_faults(struct cable_end *end, struct pkt *pkts, unsigned count)
{
	uint16_t fctbs[PORT_LANES];

	for (unsigned index = 0; index < PORT_LANES; index++)
		fctbs[index] = end->port->lanes[index].fctbs;
	for (unsigned i = 0; i < count; i++)
		fctbs[lane_index(pkts[i].vl)] -= flow_blocks(pkts[i].size);
	for (struct pkt *pkt = pkts; pkt < pkts + count; pkt++) {
		const struct note *note = fault_note(end->port, (unsigned)(pkt - pkts));

		fctbs[lane_index(pkt->vl)] += flow_blocks(pkt->size);
		show_to_taps(end, pkt, 1, note);
		if (note->effects & NOTE_DROPPED) {
			pool_release(pkt, 1);
			*pkt = strand_loss(pkt->vl, fctbs[lane_index(pkt->vl)]);
			atomic_store_explicit(&end->out->has_had_losses, true,
					      memory_order_relaxed);
		}
	}
}

static void put_on_cable(struct cable_end *end, struct pkt *pkts, unsigned count)
{
	/* Taps come first: once a packet is on the ring, its bytes may be gone at any moment. */
	if (unlikely(end->port->faults))
		pass_faults(end, pkts, count);
	else
		show_to_taps(end, pkts, count, NULL);
	end->worker->handles -= count;
	rte_ring_sp_enqueue_bulk_elem(end->out->ring, pkts, sizeof(*pkts), count, NULL);
	worker_ring(end->worker, end->neighbour, end->peer_slot);
}

static unsigned transmit_paced(struct cable_end *end, struct pkt *pkts, unsigned limit)
{
	struct driver *driver = &end->worker->driver;
	size_t allowance = pacer_allowance(&end->pacer, driver->now_ps);
	unsigned count = 0;

	if (allowance) {
		size_t bytes = 0;

		count = port_transmit(end->port, pkts, limit, allowance);
		for (unsigned i = 0; i < count; i++)
			bytes += pkts[i].size + port_wire_overhead(end->port);
		pacer_charge(&end->pacer, bytes);
	}
	if (end->pacer.is_busy)
		timer_start(&driver->timers, &end->retry, end->pacer.free_ps);
	return count;
}

static void send_packets(struct cable_end *end, unsigned limit)
{
	struct pkt pkts[BURST];

	read_credit(end);

	unsigned count = end->is_paced ? transmit_paced(end, pkts, limit)
				       : port_transmit(end->port, pkts, limit, SIZE_MAX);

	if (count)
		put_on_cable(end, pkts, count);
	if (count == limit)
		port_wake(end->port);
	if (port_wants_credit(end->port)) {
		await(end, STRAND_WANTS_CREDIT);
		read_credit(end);
	}
}

void cable_end_send(struct cable_end *end)
{
	if (unlikely(end->port->state == PORT_DOWN))
		return;

	unsigned limit = unlikely(*end->taps) ? taps_room(end) : BURST;

	if (unlikely(!limit)) {
		node_timer_start(end->port->node, &end->retry, TAP_RETRY_PS);
		return;
	}
	send_credit(end);
	if (!port_has_output(end->port))
		return;

	unsigned room = ring_room(end);

	if (room)
		send_packets(end, MIN(MIN(limit, BURST), room));
}

void cable_end_send_credit(struct cable_end *end)
{
	if (end->port->state == PORT_DOWN)
		return;
	send_credit(end);
	read_credit(end);
	if (end->port->has_senders)
		end->port->node->ops->refill(end->port);
}

void worker_read_credit(struct port *port)
{
	if (port->driver_state && port->state != PORT_DOWN)
		read_credit(port->driver_state);
}

bool worker_send_one(struct port *port)
{
	struct cable_end *end = port->driver_state;
	struct pkt pkt;

	worker_read_credit(port);
	if (!end || !taps_room(end) || !ring_room(end) || !port_transmit(port, &pkt, 1, SIZE_MAX))
		return false;
	put_on_cable(end, &pkt, 1);
	return true;
}

static void try_again(struct timer *timer)
{
	port_wake(owner_of(timer, struct cable_end, retry)->port);
}

void worker_plug(struct worker *worker, struct port *port, const struct plug *plug)
{
	unsigned slot =
		((const struct adopted *)port->node->driver_state)->first_slot + port->number;
	struct cable_end *end = g_new(struct cable_end, 1);

	*end = (struct cable_end){
		.worker = worker,
		.port = port,
		.out = &plug->cable->strands[plug->side],
		.in = &plug->cable->strands[!plug->side],
		.neighbour = g_hash_table_lookup(worker->neighbours, plug->peer_doorbell),
		.slot = slot,
		.peer_slot = plug->peer_slot,
		.is_paced = worker->setup.slowdown > 0,
		.retry.fire = try_again,
		.taps = &worker->taps[slot],
	};
	assert(end->neighbour && !worker->ends[slot] && !port->driver_state);
	worker->ends[slot] = end;
	port->driver_state = end;
	port->cable = plug->link;
	/* A port that was disabled or slowed with its last cable still is. */
	if (port->limits.barred_speeds || port->limits.barred_widths)
		cable_end_retrain(port);
	else
		bring_up(end, plug->link);
}

void worker_unplug(struct port *port)
{
	g_autofree struct cable_end *end = g_steal_pointer(&port->driver_state);

	if (!end)
		return;
	node_timer_stop(port->node, &end->retry);
	end->worker->ends[end->slot] = NULL;
	port_link_down(port);
}

void cable_end_count(struct cable_end *end, struct worker_census *census)
{
	struct pkt pkts[CABLE_SLOTS_MAX];
	unsigned count = rte_ring_dequeue_burst_elem_start(end->in->ring, pkts, sizeof(*pkts),
							   CABLE_SLOTS_MAX, NULL);

	rte_ring_dequeue_elem_finish(end->in->ring, 0);
	for (unsigned i = 0; i < count; i++)
		if (!strand_is_loss(&pkts[i]))
			g_array_append_val(census->pkts, pkts[i]);
	if (end->port->state == PORT_DOWN)
		return;
	read_credit(end);
	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++)
		census->spent_blocks += FLOW_WINDOW_BLOCKS - lane_credit(&end->port->lanes[vl]);
}
