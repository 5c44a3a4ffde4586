/* From queue pairs to the port: they take turns, and build packets only as the wire has room. */
#include "dataplane/adapter/internal.h"
#include "dataplane/adapter/limiter.h"
#include "dataplane/ethernet/roce.h"
#include "dataplane/wire/crc.h"

enum {
	LOCAL_QUEUE_MAX = 64
};

#define LOCAL_DELAY_PS (100 * PS_PER_NS)
/* Buffers are released far away, and nothing says when; so a sender without one asks again. */
#define BUFFER_RETRY_MIN_PS (20 * PS_PER_US)
#define BUFFER_RETRY_MAX_PS (50 * PS_PER_MS)

/* Packets of an SL that has no data VL will be discarded, and meanwhile count as VL0's. */
static inline unsigned vl_for(const struct qp *qp, unsigned sl)
{
	unsigned vl = port_vl_of(qp->port, 0, sl);

	if (unlikely(qp->number == IB_QPN_SMI))
		return IB_VL_MANAGEMENT;
	return likely(vl < qp->port->settings.data_vls) ? vl : 0;
}

/* An empty lane always has room for one packet, whose wait for credit PortXmitWait then counts. */
static inline bool lane_has_room(const struct port *port, unsigned index)
{
	const struct lane *lane = &port->lanes[index];

	if (unlikely(index == lane_index(IB_VL_MANAGEMENT)))
		return port->state != PORT_DOWN && lane->queued_blocks < FLOW_WINDOW_BLOCKS / 2;
	return port->state == PORT_ACTIVE &&
	       (!lane->queued_blocks ||
		lane->queued_blocks <
			MIN(lane_credit(lane), port->node->driver->send_ahead_blocks));
}

void send_leave_line(struct qp *qp)
{
	if (qp->line)
		TAILQ_REMOVE(qp->line, qp, line_link);
	qp->line = NULL;
}

static void join_line(struct qp *qp, struct qp_line *line)
{
	if (qp->line == line)
		return;
	send_leave_line(qp);
	qp->line = line;
	TAILQ_INSERT_TAIL(line, qp, line_link);
}

static void wait_for_lane(struct qp *qp, unsigned index)
{
	struct adapter_port *end = adapter_port_of(qp->port);

	join_line(qp, &end->lines[index]);
	end->waiting_lanes |= 1u << index;
	qp->port->has_senders = true;
	if (!end->served)
		port_wake(qp->port);
}

static void start_local_timer(struct adapter_port *end, ps_t delay_ps)
{
	if (!timer_is_running(&end->local_timer))
		node_timer_start(end->port->node, &end->local_timer, delay_ps);
}

static void wait_for_local(struct qp *qp, ps_t delay_ps)
{
	struct adapter_port *end = adapter_port_of(qp->port);

	join_line(qp, &end->local_line);
	start_local_timer(end, delay_ps);
}

void qp_wait_turn(struct qp *qp, unsigned sl)
{
	wait_for_lane(qp, lane_index(vl_for(qp, sl)));
}

/* Why a packet cannot go on the cable. Such packets are still made, and discarded at a pace. */
static inline enum drop check_way_out(const struct port *port, const struct pkt *pkt)
{
	if (unlikely(pkt->vl == IB_VL_MANAGEMENT))
		return DROP_NONE;
	if (unlikely(port_vl_of(port, 0, pkt->sl) >= port->settings.data_vls))
		return DROP_NO_VL;
	return likely(port_fits_mtu(port, pkt)) ? DROP_NONE : DROP_TOO_LONG;
}

static inline bool stays_local(const struct qp *qp, const struct pkt *pkt)
{
	return port_has_lid(qp->port, pkt->dlid) || check_way_out(qp->port, pkt);
}

static bool begin_local(struct qp *qp, struct pkt *pkt)
{
	if (adapter_port_of(qp->port)->local.count >= LOCAL_QUEUE_MAX)
		wait_for_local(qp, LOCAL_DELAY_PS);
	else if (!node_take_buffer(qp->port->node, pkt))
		wait_for_local(qp, BUFFER_RETRY_MIN_PS);
	else
		return true;
	return false;
}

static void wait_for_buffer(struct adapter_port *end)
{
	if (timer_is_running(&end->buffer_retry))
		return;
	end->buffer_retry_ps =
		CLAMP(2 * end->buffer_retry_ps, BUFFER_RETRY_MIN_PS, BUFFER_RETRY_MAX_PS);
	node_timer_start(end->port->node, &end->buffer_retry, end->buffer_retry_ps);
}

static void label(const struct qp *qp, struct pkt *pkt)
{
	pkt->vl = (uint8_t)vl_for(qp, pkt->sl);
	pkt->pkey = qp->port->settings.pkeys[qp->pkey_index];
}

static inline bool begin_on_lane(struct qp *qp, struct pkt *pkt, bool may_send)
{
	if (may_send) {
		if (likely(node_take_buffer(qp->port->node, pkt)))
			return true;
		wait_for_buffer(adapter_port_of(qp->port));
	}
	wait_for_lane(qp, lane_index(pkt->vl));
	return false;
}

static inline bool begin_at_rate(struct qp *qp, struct pkt *pkt, bool may_send)
{
	if (likely(!adapter_port_of(qp->port)->rate_policy))
		return begin_on_lane(qp, pkt, may_send);
	if (limiter_holds_back(qp, pkt) || !begin_on_lane(qp, pkt, may_send))
		return false;
	limiter_charge(qp, pkt);
	return true;
}

bool qp_send_begin(struct qp *qp, struct pkt *pkt)
{
	const struct adapter_port *end = adapter_port_of(qp->port);

	label(qp, pkt);
	if (unlikely(stays_local(qp, pkt)))
		return begin_local(qp, pkt);

	unsigned index = lane_index(pkt->vl);
	bool has_turn = end->served == qp || TAILQ_EMPTY(&end->lines[index]);

	return begin_at_rate(qp, pkt, has_turn && lane_has_room(qp->port, index));
}

/* Whatever its credit, and whoever is in line, while the lane holds less than `limit_blocks`. */
static bool begin_ahead(struct qp *qp, struct pkt *pkt, unsigned begun_blocks,
			unsigned limit_blocks)
{
	const struct port *port = qp->port;

	label(qp, pkt);
	if (unlikely(stays_local(qp, pkt)))
		return node_take_buffer(port->node, pkt) || begin_local(qp, pkt);

	unsigned blocks = port->lanes[lane_index(pkt->vl)].queued_blocks + begun_blocks;
	bool may_send = port->state == PORT_ACTIVE && blocks < limit_blocks;

	/* What is urgent, and so follows nothing, is not held to the queue pair's rate. */
	return begun_blocks ? begin_at_rate(qp, pkt, may_send) : begin_on_lane(qp, pkt, may_send);
}

bool qp_send_begin_urgent(struct qp *qp, struct pkt *pkt)
{
	return begin_ahead(qp, pkt, 0, 2 * FLOW_WINDOW_BLOCKS);
}

/* A burst does not end with the credit, which would cut it into pieces that each cost a fetch. */
bool qp_burst_add(struct qp *qp, struct qp_burst *burst, struct pkt *pkt)
{
	unsigned limit_blocks = qp->port->node->driver->send_ahead_blocks;

	assert(burst->count < QP_BURST_MAX);
	if (!(burst->count ? begin_ahead(qp, pkt, burst->blocks, limit_blocks)
			   : qp_send_begin(qp, pkt)))
		return false;
	burst->pkts[burst->count++] = *pkt;
	burst->blocks += flow_blocks(pkt->size);
	return true;
}

static void push_local(struct adapter_port *end, const struct pkt *pkt)
{
	queue_push(&end->local, pkt, 1, node_now(end->port->node), NULL);
	start_local_timer(end, LOCAL_DELAY_PS);
}

/* Switches never send a multicast packet back, so members on the same port get a copy here. */
static void loop_multicast_back(struct qp *qp, const struct pkt *pkt)
{
	struct adapter_port *end = adapter_port_of(qp->port);
	const struct ib_grh *grh = (const struct ib_grh *)(pkt->bytes + sizeof(struct ib_lrh));

	if (lrh_next((const struct ib_lrh *)pkt->bytes) != IB_LNH_GLOBAL)
		return;
	for (unsigned i = 0; i < end->attachments->len; i++) {
		const struct attachment *member =
			&g_array_index(end->attachments, struct attachment, i);

		if ((member->qp != qp || qp->hears_own_multicast) &&
		    gids_equal(&member->mgid, &grh->dgid)) {
			node_share(qp->port->node, pkt, 1);
			push_local(end, pkt);
			return;
		}
	}
}

void qp_send_commit(struct qp *qp, const struct pkt *pkt)
{
	struct adapter_port *end = adapter_port_of(qp->port);

	if (port_is_ethernet(qp->port))
		roce_seal(qp, pkt);
	else if (!pkt_is_hollow(pkt))
		icrc_write(pkt->bytes, pkt->size);
	if (unlikely(stays_local(qp, pkt))) {
		push_local(end, pkt);
		return;
	}
	if (unlikely(lid_is_multicast(pkt->dlid)))
		loop_multicast_back(qp, pkt);
	end->buffer_retry_ps = 0;
	port_enqueue(qp->port, pkt->vl, pkt, 1, NULL);
}

void qp_burst_commit(struct qp *qp, struct qp_burst *burst, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		qp_send_commit(qp, &burst->pkts[i]);
	if (unlikely(count < burst->count))
		node_release(qp->port->node, burst->pkts + count, burst->count - count);
	burst->count = burst->blocks = 0;
}

/* Gives the first in line its turn. */
static void serve(struct adapter_port *end, struct qp_line *line)
{
	struct qp *qp = TAILQ_FIRST(line);

	send_leave_line(qp);
	end->served = qp;
	qp->ops->send(qp);
	end->served = NULL;
}

static void refill_lane(struct adapter_port *end, unsigned index)
{
	struct qp_line *line = &end->lines[index];
	const struct lane *lane = &end->port->lanes[index];

	while (!TAILQ_EMPTY(line) && lane_has_room(end->port, index)) {
		const struct qp *first = TAILQ_FIRST(line);
		unsigned queued_blocks = lane->queued_blocks;

		serve(end, line);
		/* Back in line with nothing sent: it lacks a buffer, as the others would. */
		if (lane->queued_blocks == queued_blocks && TAILQ_LAST(line, qp_line) == first)
			break;
	}
	if (TAILQ_EMPTY(line))
		end->waiting_lanes &= ~(1u << index);
}

void send_refill(struct port *port)
{
	struct adapter_port *end = adapter_port_of(port);

	/* A turn may put a queue pair in line for a lane that has already been looked at. */
	for (unsigned seen = 0; end->waiting_lanes & ~seen;) {
		unsigned index = (unsigned)__builtin_ctz(end->waiting_lanes & ~seen);

		refill_lane(end, index);
		seen = (seen | 1u << index) & end->waiting_lanes;
	}
	port->has_senders = end->waiting_lanes != 0;
}

static void retry_buffers(struct timer *timer)
{
	port_wake(owner_of(timer, struct adapter_port, buffer_retry)->port);
}

static void drain_local(struct adapter_port *end)
{
	struct port *port = end->port;
	struct pkt pkts[LOCAL_QUEUE_MAX];
	unsigned count = 0;

	for (; end->local.count && count < LOCAL_QUEUE_MAX; queue_pop(&end->local, 1)) {
		const struct pkt *pkt = &queue_at(&end->local, 0)->pkt;
		enum drop drop = check_way_out(port, pkt);

		if (drop)
			port_drop(port, pkt, 1, drop);
		else
			pkts[count++] = *pkt;
	}
	receive_deliver(end, pkts, count);
}

static void run_local(struct timer *timer)
{
	struct adapter_port *end = owner_of(timer, struct adapter_port, local_timer);

	drain_local(end);
	if (!TAILQ_EMPTY(&end->local_line))
		serve(end, &end->local_line);
	if (end->local.count || !TAILQ_EMPTY(&end->local_line))
		start_local_timer(end, LOCAL_DELAY_PS);
	if (end->port->has_senders)
		port_wake(end->port);
}

void send_init(struct adapter_port *end)
{
	for (unsigned index = 0; index < PORT_LANES; index++)
		TAILQ_INIT(&end->lines[index]);
	TAILQ_INIT(&end->local_line);
	end->buffer_retry.fire = retry_buffers;
	end->local_timer.fire = run_local;
}

void send_clear(struct adapter_port *end)
{
	struct node *node = end->port->node;

	node_timer_stop(node, &end->buffer_retry);
	node_timer_stop(node, &end->local_timer);
	for (; end->local.count; queue_pop(&end->local, 1))
		node_release(node, &queue_at(&end->local, 0)->pkt, 1);
	queue_clear(&end->local);
}
