#include "dataplane/transport/reorder.h"

#include "dataplane/node/slowdown.h"
#include "dataplane/transport/requester.h"

enum {
	/* How much longer one way may be than another: as long as the port takes to send this. */
	SKEW_BYTES = 8 << 20,
	/* And this part of the time for which the driver may keep a switch from running. */
	STALL_DIVISOR = 16,
};

/* Requests and answers count their PSNs apart, so each is put in order by itself. */
enum stream_kind {
	REQUESTS,
	ANSWERS,
	STREAM_KINDS,
};

/* A copy, since a sender whose buffers were kept might have none left to fill the gap. */
struct early {
	uint8_t *bytes;
	uint16_t size;
	bool is_acknowledgement; /* it follows a response that has the same PSN */
	uint32_t psn;
};

struct stream {
	GArray *held;	/* of struct early, in order */
	unsigned taken; /* from the front; their bytes are needed until the queue pair settles */
	/* The PSN that was missing at `waiting_since_ps`. */
	uint32_t missing_psn;
	ps_t waiting_since_ps;
};

struct reorder {
	struct queue_pair *pair;
	struct stream streams[STREAM_KINDS];
	struct timer timer;
};

static uint32_t expected_psn(const struct queue_pair *pair, enum stream_kind kind)
{
	return kind == REQUESTS ? pair->responder.expected_psn : pair->requester.unanswered_psn;
}

/* An answer may skip sends and writes, for which it vouches, but no response. */
static bool skips_a_response(const struct queue_pair *pair, const struct early *early)
{
	const struct requester *requester = &pair->requester;
	uint32_t end_psn = early->psn + early->is_acknowledgement;

	if (!requester->reads || !psn_before(requester->unanswered_psn, end_psn) ||
	    !psn_before(early->psn, requester->fresh_psn))
		return false;
	for (uint32_t place = requester->unanswered; place != requester->end; place++) {
		const struct work *work = work_at(pair, place);

		if (!psn_before(work->first_psn, end_psn))
			break;
		if (work_needs_response(work))
			return true;
	}
	return false;
}

/* After a NAK, all requests will be sent again in order, and none is worth keeping. */
static bool must_wait(const struct queue_pair *pair, enum stream_kind kind,
		      const struct early *early)
{
	if (pair->state == IBV_QPS_ERR)
		return false;
	if (kind == ANSWERS)
		return skips_a_response(pair, early);
	return !pair->responder.awaits_resend &&
	       psn_before(pair->responder.expected_psn, early->psn);
}

static bool follows(const struct early *a, const struct early *b)
{
	return a->psn == b->psn ? a->is_acknowledgement > b->is_acknowledgement
				: psn_before(b->psn, a->psn);
}

static void hold(struct queue_pair *pair, enum stream_kind kind, struct early early,
		 const struct pkt *pkt)
{
	struct stream *stream = &pair->reorder->streams[kind];
	unsigned place = stream->held->len;

	if (!place) {
		stream->missing_psn = expected_psn(pair, kind);
		stream->waiting_since_ps = node_now(pair->qp.port->node);
	}
	while (place && follows(&g_array_index(stream->held, struct early, place - 1), &early))
		place--;
	early.bytes = g_memdup2(pkt->bytes, node_stored_size(pair->qp.port->node, pkt));
	g_array_insert_val(stream->held, place, early);
	count_one(pair, TRANSPORT_REORDERED);
}

/* An ACK that a later answer has overtaken has nothing left to say, and is no loss. */
static enum drop take(struct queue_pair *pair, const struct frame *frame)
{
	enum drop drop = queue_pair_take(pair, frame);

	return drop == DROP_DUPLICATE && frame->bth->opcode == IB_ACK ? DROP_NONE : drop;
}

static void take_held(struct queue_pair *pair, const struct early *early)
{
	struct frame frame;

	frame_parse(&frame, early->bytes, early->size);

	enum drop drop = pair->state == IBV_QPS_ERR ? DROP_QP_NOT_READY : take(pair, &frame);

	if (drop)
		pair->qp.port->counters.drops[drop]++;
}

static ps_t deadline_ps(const struct queue_pair *pair, const struct stream *stream)
{
	const struct port *port = pair->qp.port;
	ps_t skew_ps =
		port->state == PORT_DOWN ? 0 : link_serialise_ps(port->link.rate, SKEW_BYTES);
	ps_t stall_ps = port->node->driver->stall_ps / STALL_DIVISOR;

	return ps_after(stream->waiting_since_ps + stall_ps, node_slowed_ps(port->node, skew_ps));
}

/* A gap that outlasts the window or the wait is a loss, and the transport gets to see it. */
static bool is_worth_waiting(struct queue_pair *pair, enum stream_kind kind)
{
	struct stream *stream = &pair->reorder->streams[kind];
	ps_t now_ps = node_now(pair->qp.port->node);

	if (stream->missing_psn != expected_psn(pair, kind)) {
		stream->missing_psn = expected_psn(pair, kind);
		stream->waiting_since_ps = now_ps;
	}
	return stream->held->len - stream->taken <= REORDER_WINDOW_PACKETS &&
	       now_ps < deadline_ps(pair, stream);
}

static void take_due(struct queue_pair *pair, enum stream_kind kind)
{
	struct stream *stream = &pair->reorder->streams[kind];
	bool has_given_up = false;

	for (; stream->taken < stream->held->len; stream->taken++) {
		const struct early *early =
			&g_array_index(stream->held, struct early, stream->taken);

		if (!has_given_up && must_wait(pair, kind, early)) {
			if (is_worth_waiting(pair, kind))
				return;
			has_given_up = true;
		}
		take_held(pair, early);
	}
}

/* The timer is not moved as gaps close. When it fires too soon, it is only set again. */
static void watch(struct reorder *reorder)
{
	struct node *node = reorder->pair->qp.port->node;
	ps_t first_ps = PS_NEVER;

	if (timer_is_running(&reorder->timer))
		return;
	for (enum stream_kind kind = 0; kind < STREAM_KINDS; kind++)
		if (reorder->streams[kind].held->len)
			first_ps =
				MIN(first_ps, deadline_ps(reorder->pair, &reorder->streams[kind]));
	if (first_ps != PS_NEVER)
		node_timer_start(node, &reorder->timer, first_ps - node_now(node));
}

void reorder_settle(struct queue_pair *pair)
{
	struct stream *streams = pair->reorder->streams;

	take_due(pair, ANSWERS);
	take_due(pair, REQUESTS);
	queue_pair_settle(pair);
	for (struct stream *stream = streams; stream < streams + STREAM_KINDS; stream++) {
		if (stream->taken)
			g_array_remove_range(stream->held, 0, stream->taken);
		stream->taken = 0;
	}
	watch(pair->reorder);
}

static void time_out(struct timer *timer)
{
	reorder_settle(owner_of(timer, struct reorder, timer)->pair);
}

static void free_early(void *early)
{
	g_free(((struct early *)early)->bytes);
}

static struct reorder *create(struct queue_pair *pair)
{
	struct reorder *reorder = g_new(struct reorder, 1);

	*reorder = (struct reorder){ .pair = pair, .timer.fire = time_out };
	for (enum stream_kind kind = 0; kind < STREAM_KINDS; kind++) {
		reorder->streams[kind].held = g_array_new(false, false, sizeof(struct early));
		g_array_set_clear_func(reorder->streams[kind].held, free_early);
	}
	return reorder;
}

static bool is_ack(const struct frame *frame)
{
	const struct ib_aeth *aeth = (const struct ib_aeth *)frame->extensions;

	return frame->bth->opcode == IB_ACK &&
	       (aeth_syndrome(aeth) & IB_SYNDROME_KIND) == IB_SYNDROME_ACK;
}

enum drop reorder_receive(struct queue_pair *pair, const struct frame *frame, const struct pkt *pkt)
{
	enum stream_kind kind = is_answer(frame) ? ANSWERS : REQUESTS;
	const struct early early = {
		.size = pkt->size,
		.is_acknowledgement = is_ack(frame),
		.psn = psn_extend(bth_psn(frame->bth), expected_psn(pair, kind)),
	};

	if (!must_wait(pair, kind, &early))
		return take(pair, frame);
	if (!pair->reorder)
		pair->reorder = create(pair);
	hold(pair, kind, early, pkt);
	return DROP_NONE;
}

void reorder_clear(struct queue_pair *pair)
{
	if (!pair->reorder)
		return;
	node_timer_stop(pair->qp.port->node, &pair->reorder->timer);
	for (enum stream_kind kind = 0; kind < STREAM_KINDS; kind++)
		g_array_unref(pair->reorder->streams[kind].held);
	g_clear_pointer(&pair->reorder, g_free);
}
