/* A queue pair's life, and the order in which its two halves run. */
#include "dataplane/adapter/marked.h"
#include "dataplane/base/error.h"
#include "dataplane/transport/hollow_memory.h"
#include "dataplane/transport/reorder.h"
#include "dataplane/transport/requester.h"
#include "dataplane/transport/responder.h"

/*
 * Posting a receive rings no doorbell. So for about a second after it fails, a queue pair looks for
 * receives to flush, at intervals that double; then it leaves the adapter in peace.
 */
#define FIRST_FLUSH_INTERVAL_PS PS_PER_MS

enum {
	FLUSHES_MAX = 11
};

const char *queue_pair_type_name(enum ibv_qp_type type)
{
	return type == IBV_QPT_RC ? "RC" : type == IBV_QPT_UC ? "UC" : "UD";
}

const char *queue_pair_state_name(enum ibv_qp_state state)
{
	static const char *const names[] = {
		[IBV_QPS_RESET] = "RESET", [IBV_QPS_INIT] = "INIT", [IBV_QPS_RTR] = "RTR",
		[IBV_QPS_RTS] = "RTS",	   [IBV_QPS_SQD] = "SQD",   [IBV_QPS_SQE] = "SQE",
		[IBV_QPS_ERR] = "ERR",
	};

	return state < G_N_ELEMENTS(names) ? names[state] : "unknown";
}

bool queue_pair_complete(struct queue_pair *pair, struct ibv_wc *wc, bool is_solicited)
{
	wc->qp_num = pair->qp.number;
	if (unlikely(wc->status && wc->status != IBV_WC_WR_FLUSH_ERR))
		count_one(pair, TRANSPORT_ERROR_COMPLETIONS);
	if (likely(pair->setup.ops->complete(pair, wc, is_solicited)))
		return true;
	if (pair->state != IBV_QPS_ERR)
		pair->setup.ops->event(pair, IBV_EVENT_QP_FATAL);
	queue_pair_fail(pair);
	return false;
}

static void flush(struct queue_pair *pair)
{
	struct node *node = pair->qp.port->node;
	struct timer *timer = &pair->requester.timer;

	send_queue_flush(pair);
	receive_queue_flush(pair);
	if (!pair->flushes) {
		node_timer_stop(node, timer);
		if (pair->setup.srq) {
			pair->flushes = FLUSHES_MAX;
			pair->setup.ops->event(pair, IBV_EVENT_QP_LAST_WQE_REACHED);
		}
	}
	if (pair->flushes < FLUSHES_MAX && !timer_is_running(timer))
		node_timer_start(node, timer, FIRST_FLUSH_INTERVAL_PS << pair->flushes++);
}

static void transmit(struct queue_pair *pair)
{
	if (pair->replies_first)
		replies_send(pair);
	else
		replies_acknowledge(pair);
	requests_send(pair);
	if (!pair->replies_first)
		replies_send(pair);
}

void queue_pair_advance(struct queue_pair *pair)
{
	transmit(pair);
	send_queue_retire(pair);
	if (unlikely(pair->state == IBV_QPS_SQE))
		send_queue_flush(pair);
	if (unlikely(pair->state == IBV_QPS_ERR)) {
		flush(pair);
		return;
	}
	if (unlikely(pair->is_draining) && pair->state == IBV_QPS_SQD &&
	    !send_queue_is_busy(pair)) {
		pair->is_draining = false;
		if (pair->reports_drained)
			pair->setup.ops->event(pair, IBV_EVENT_SQ_DRAINED);
	}
	answers_set_timer(pair);
}

static void take_turn(struct qp *qp)
{
	struct queue_pair *pair = owner_of(qp, struct queue_pair, qp);

	pair->replies_first = !pair->replies_first;
	queue_pair_advance(pair);
}

static void time_out(struct timer *timer)
{
	struct queue_pair *pair = owner_of(timer, struct queue_pair, requester.timer);

	if (pair->state != IBV_QPS_ERR)
		answers_time_out(pair);
	queue_pair_advance(pair);
}

static enum drop admit(const struct queue_pair *pair, const struct frame *frame)
{
	bool is_connected = pair->setup.type != IBV_QPT_UD;

	if (pair->state < IBV_QPS_RTR || pair->state == IBV_QPS_ERR)
		return DROP_QP_NOT_READY;
	if ((frame->bth->opcode & IB_SERVICE_MASK) != service_of(pair))
		return DROP_BAD_OPCODE;
	if (is_connected && be16toh(frame->lrh->slid) != pair->peer.lid)
		return DROP_WRONG_PEER;
	if (frame->grh && !lid_is_multicast(be16toh(frame->lrh->dlid)) &&
	    be64toh(frame->grh->dgid.guid) != pair->qp.port->guid &&
	    !port_is_ethernet(pair->qp.port))
		return DROP_WRONG_PEER;
	return DROP_NONE;
}

static enum drop dispatch(struct queue_pair *pair, const struct frame *frame)
{
	if (pair->setup.type == IBV_QPT_UD)
		return responder_receive_datagram(pair, frame);
	if (is_answer(frame))
		return answers_receive(pair, frame);
	/* A send completes before the reply to it does, even if both come in one burst. */
	if (pair->requester.oldest != pair->requester.unanswered) {
		answers_settle(pair);
		if (unlikely(pair->state == IBV_QPS_ERR))
			return DROP_QP_NOT_READY;
	}
	if (unlikely(pair->state == IBV_QPS_RTR) && !pair->is_established) {
		pair->is_established = true;
		pair->setup.ops->event(pair, IBV_EVENT_COMM_EST);
	}
	return responder_receive(pair, frame);
}

enum drop queue_pair_take(struct queue_pair *pair, const struct frame *frame)
{
	count_one(pair, TRANSPORT_RECEIVED_PACKETS);
	count_by(pair, TRANSPORT_RECEIVED_BYTES, frame->payload_size);

	enum drop drop = dispatch(pair, frame);

	/* A receive with a bad key ends the queue pair before another is taken. */
	if (unlikely(transport_of(pair)->requests.has_failed))
		receive_queue_settle(pair);
	return drop;
}

static enum drop receive(struct qp *qp, const struct frame *frame)
{
	struct queue_pair *pair = owner_of(qp, struct queue_pair, qp);
	enum drop drop = admit(pair, frame);

	return unlikely(drop) ? drop : queue_pair_take(pair, frame);
}

/*
 * The BECN rides on an ACK if one is due anyway, but RoCE has only CNPs.
 * ACKs themselves are not slowed down.
 */
static void answer_fecn(struct queue_pair *pair, const struct frame *frame)
{
	struct responder *responder = &pair->responder;

	if (pair->setup.type == IBV_QPT_UD || frame->bth->opcode == IB_ACK ||
	    !marked_becn_is_due(pair->qp.port, &responder->next_becn_ps))
		return;
	if (is_reliable(pair) && bth_asks_for_ack(frame->bth) &&
	    frame->bth->opcode < IB_READ_REQUEST && !port_is_ethernet(pair->qp.port))
		responder->owes_becn = true;
	else
		marked_notify(&pair->qp, &pair->peer);
}

static enum drop receive_marked(struct qp *qp, const struct frame *frame, const struct pkt *pkt)
{
	struct queue_pair *pair = owner_of(qp, struct queue_pair, qp);
	enum drop drop = admit(pair, frame);

	if (drop)
		return drop;
	if (pkt->marks & PKT_FECN)
		answer_fecn(pair, frame);
	return pkt->marks & PKT_ADAPTIVE && is_reliable(pair) ? reorder_receive(pair, frame, pkt)
							      : queue_pair_take(pair, frame);
}

/* Bytes land before the completions that tell of them, and those come before the ACK. */
void queue_pair_settle(struct queue_pair *pair)
{
	receive_queue_settle(pair);
	answers_settle(pair);
	queue_pair_advance(pair);
}

static void receive_done(struct qp *qp)
{
	struct queue_pair *pair = owner_of(qp, struct queue_pair, qp);

	if (unlikely(pair->reorder))
		reorder_settle(pair);
	else
		queue_pair_settle(pair);
}

static bool check_setup(const struct queue_pair_setup *setup, GError **error)
{
	unsigned receive_sges = setup->srq ? setup->srq->max_sges : setup->max_receive_sges;

	assert(!setup->srq || setup->srq->pd->memory == setup->pd->memory);
	if (setup->type != IBV_QPT_RC && setup->type != IBV_QPT_UC && setup->type != IBV_QPT_UD)
		return error_input(error,
				   "queue pairs of type %u are not supported; use RC, UC or UD",
				   setup->type);
	if (setup->max_inline > TRANSPORT_INLINE_MAX)
		return error_input(error, "%u bytes of inline data are more than the limit of %d",
				   setup->max_inline, TRANSPORT_INLINE_MAX);
	if (MAX(setup->max_send_sges, receive_sges) > TRANSPORT_SGES_MAX)
		return error_input(error, "a scatter list may have at most %d entries",
				   TRANSPORT_SGES_MAX);
	return true;
}

/* All but its place on the adapter, its setup and its counters. */
static void start_afresh(struct queue_pair *pair)
{
	memset(&pair->state, 0,
	       offsetof(struct queue_pair, counters) - offsetof(struct queue_pair, state));
	pair->mtu = IB_MTU_MAX;
	pair->requester.timer.fire = time_out;
}

bool queue_pair_open(struct queue_pair *pair, const struct queue_pair_setup *setup, GError **error)
{
	static const struct qp_ops ops = { .receive = receive,
					   .receive_marked = receive_marked,
					   .receive_done = receive_done,
					   .send = take_turn,
					   .scout = queue_pair_scout };

	if (!check_setup(setup, error))
		return false;
	*pair = (struct queue_pair){ .setup = *setup };
	if (!qp_open(&pair->qp, &ops, &setup->pd->transport->adapter->node.ports[1], QP_ANY_NUMBER))
		return error_failed(error, "the adapter's queue pair numbers are all in use");
	pair->qp.hears_own_multicast = true;
	pair->qp.takes_hollow = memory_is_hollow(setup->pd->memory);
	start_afresh(pair);
	return true;
}

void queue_pair_reset(struct queue_pair *pair)
{
	transport_unring(pair);
	reorder_clear(pair);
	node_timer_stop(pair->qp.port->node, &pair->requester.timer);
	g_free(pair->requester.slots);
	g_free(pair->responder.receive);
	g_free(pair->responder.replies);
	start_afresh(pair);
}

void queue_pair_close(struct queue_pair *pair)
{
	queue_pair_reset(pair);
	qp_close(&pair->qp);
}

bool queue_pair_attach(struct queue_pair *pair, const union ib_gid *mgid, uint16_t mlid,
		       GError **error)
{
	if (pair->setup.type != IBV_QPT_UD)
		return error_input(error, "only a UD queue pair can join a multicast group");
	if (mgid->raw[0] != 0xff)
		return error_input(error, "a multicast GID starts with ff");
	if (!lid_is_multicast(mlid))
		return error_input(
			error, "%#x is not a multicast LID; they run from 0xc000 to 0xfffe", mlid);
	qp_attach(&pair->qp, mgid);
	return true;
}
