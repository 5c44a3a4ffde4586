/* What an RC requester makes of acknowledgements and responses, and of their absence. */
#include "dataplane/transport/requester.h"

enum {
	RNR_RETRY_FOR_EVER = 7,
	/* How much may pass a congested link before a queue pair's own packet does. */
	BACKLOG_BYTES = 32 << 20,
	EARLY_TRY_DIVISOR = 8,
};

/* On a path that has lost packets before, silence is likely another loss: early tries are short. */
static ps_t stall_allowance_ps(const struct queue_pair *pair)
{
	ps_t stall_ps = pair->qp.port->node->driver->stall_ps;
	bool is_early = pair->requester.retries_used < pair->retry_count / 2;

	return pair->counters[TRANSPORT_RETRIES] && is_early ? stall_ps / EARLY_TRY_DIVISOR
							     : stall_ps;
}

ps_t queue_pair_timeout_ps(const struct queue_pair *pair)
{
	const struct port *port = pair->qp.port;
	ps_t backlog_ps =
		port->state == PORT_DOWN ? 0 : link_serialise_ps(port->link.rate, BACKLOG_BYTES);
	double floor_ps = (double)stall_allowance_ps(pair) +
			  (double)backlog_ps * port->node->driver->slowdown;

	return floor_ps < (double)PS_NEVER ? MAX(ack_timeout_ps(pair->timeout), (ps_t)floor_ps)
					   : PS_NEVER;
}

static struct work *first_unanswered(const struct queue_pair *pair)
{
	return work_at(pair, pair->requester.unanswered);
}

static void go_back(struct requester *requester, enum pkt_origin cause)
{
	requester->resend_cause = (uint8_t)cause;
	requester->next = requester->unanswered;
	requester->next_psn = requester->unanswered_psn;
	requester->reads = 0;
	requester->has_gone_back = requester->must_restart_timer = true;
}

static void retry(struct queue_pair *pair, enum pkt_origin cause)
{
	if (pair->requester.retries_used++ >= pair->retry_count) {
		first_unanswered(pair)->status = IBV_WC_RETRY_EXC_ERR;
		return;
	}
	count_one(pair, TRANSPORT_RETRIES);
	go_back(&pair->requester, cause);
}

static void make_progress(struct queue_pair *pair, uint32_t psn)
{
	struct requester *requester = &pair->requester;

	requester->retries_used = requester->rnr_retries_used = 0;
	requester->has_gone_back = requester->waits_for_rnr = requester->has_met_rnr = false;
	requester->must_restart_timer = true;
	send_queue_pass(pair, psn);
}

/*
 * Any answer vouches for the sends and writes before it. If it skips the response to
 * a read or an atomic, that was lost, and this is false. The answers that follow skip
 * it too, so they are ignored.
 */
static bool acknowledge_before(struct queue_pair *pair, uint32_t psn)
{
	while (psn_before(pair->requester.unanswered_psn, psn)) {
		const struct work *work = first_unanswered(pair);

		if (unlikely(work_needs_response(work))) {
			if (!pair->requester.has_gone_back)
				retry(pair, PKT_AFTER_LOST_RESPONSE);
			return false;
		}
		make_progress(pair, psn_before(psn, work->end_psn) ? psn : work->end_psn);
	}
	return true;
}

static void wait_for_receiver(struct queue_pair *pair, unsigned timer_code)
{
	struct requester *requester = &pair->requester;
	struct node *node = pair->qp.port->node;
	ps_t wait_ps = rnr_timer_ps(timer_code);

	count_one(pair, TRANSPORT_RNR_NAKS_RECEIVED);
	if (pair->rnr_retry_count != RNR_RETRY_FOR_EVER) {
		if (requester->rnr_retries_used++ >= pair->rnr_retry_count) {
			first_unanswered(pair)->status = IBV_WC_RNR_RETRY_EXC_ERR;
			return;
		}
		/* The last try allows for a receiver that is only waiting for a processor. */
		if (requester->rnr_retries_used == pair->rnr_retry_count)
			wait_ps = MAX(wait_ps, node->driver->stall_ps);
	}
	go_back(requester, PKT_AFTER_RNR_NAK);
	requester->awaited_psn = requester->unanswered_psn;
	requester->retries_used = 0;
	requester->waits_for_rnr = requester->has_met_rnr = true;
	node_timer_start(node, &requester->timer, wait_ps);
}

static enum ibv_wc_status status_for(uint8_t syndrome)
{
	switch (syndrome) {
	case IB_NAK_INVALID_REQUEST:
		return IBV_WC_REM_INV_REQ_ERR;
	case IB_NAK_REMOTE_ACCESS:
		return IBV_WC_REM_ACCESS_ERR;
	case IB_NAK_REMOTE_OPERATION:
		return IBV_WC_REM_OP_ERR;
	default:
		return IBV_WC_BAD_RESP_ERR;
	}
}

/*
 * It names the first unanswered packet. Linux's Soft-RoCE follows each RNR NAK with a sequence NAK,
 * which may come after the wait. Going back for both would double the packets with each round.
 */
static enum drop take_nak(struct queue_pair *pair, uint8_t syndrome)
{
	bool is_rnr = (syndrome & IB_SYNDROME_KIND) == IB_SYNDROME_RNR_NAK;

	if (!is_rnr && syndrome != IB_NAK_SEQUENCE) {
		first_unanswered(pair)->status = (uint8_t)status_for(syndrome);
	} else if (is_rnr ? pair->requester.waits_for_rnr : pair->requester.has_met_rnr) {
		return DROP_DUPLICATE;
	} else if (is_rnr) {
		wait_for_receiver(pair, syndrome & IB_SYNDROME_VALUE);
	} else {
		count_one(pair, TRANSPORT_SEQUENCE_NAKS_RECEIVED);
		retry(pair, PKT_AFTER_NAK);
	}
	return DROP_NONE;
}

static enum drop take_acknowledgement(struct queue_pair *pair, const struct frame *frame,
				      uint32_t psn)
{
	uint8_t syndrome = aeth_syndrome((const struct ib_aeth *)frame->extensions);
	bool is_ack = (syndrome & IB_SYNDROME_KIND) == IB_SYNDROME_ACK;

	if (unlikely(!acknowledge_before(pair, is_ack ? psn + 1 : psn)))
		return DROP_OUT_OF_SEQUENCE;
	return likely(is_ack) ? DROP_NONE : take_nak(pair, syndrome);
}

/* A read that was asked for again starts over with a first packet, wherever it is. */
static bool response_fits(const struct queue_pair *pair, const struct work *work,
			  const struct frame *frame, uint32_t offset)
{
	uint8_t opcode = frame->bth->opcode;
	bool is_last = opcode == IB_READ_RESPONSE_LAST || opcode == IB_READ_RESPONSE_ONLY;

	switch (work->operation->kind) {
	case WORK_READ:
		return opcode != IB_ATOMIC_ACK && is_last == (work->length - offset <= pair->mtu) &&
		       frame->payload_size == MIN(work->length - offset, pair->mtu);
	case WORK_ATOMIC:
		return opcode == IB_ATOMIC_ACK && !frame->payload_size;
	case WORK_ATOMIC_WRITE:
		return opcode == IB_READ_RESPONSE_ONLY && !frame->payload_size;
	default:
		return false;
	}
}

static enum drop take_response(struct queue_pair *pair, const struct frame *frame, uint32_t psn)
{
	if (unlikely(!acknowledge_before(pair, psn)))
		return DROP_OUT_OF_SEQUENCE;

	struct dma *dma = &transport_of(pair)->responses;
	struct work *work = first_unanswered(pair);
	uint32_t offset = (psn - work->first_psn) * pair->mtu;
	struct dma_span span = { frame->payload, frame->payload_size, { .psn = psn } };

	if (unlikely(!response_fits(pair, work, frame, offset))) {
		work->status = IBV_WC_BAD_RESP_ERR;
		return DROP_REFUSED;
	}
	if (work->operation->kind == WORK_ATOMIC) {
		be64_t original;

		/* The request is not sent again, so its operand can hold the result meanwhile. */
		memcpy(&original, last_extension(frame, sizeof(original)), sizeof(original));
		work->request.remote.swap = be64toh(original);
		span.bytes = &work->request.remote.swap;
		span.size = ATOMIC_SIZE;
	}
	dma_add_list(dma, span, pair->setup.pd, work->sges, offset, IBV_ACCESS_LOCAL_WRITE);
	if (psn + 1 == work->end_psn)
		dma_end_message(dma);
	make_progress(pair, psn + 1);
	return DROP_NONE;
}

enum drop answers_receive(struct queue_pair *pair, const struct frame *frame)
{
	const struct requester *requester = &pair->requester;
	uint32_t psn = psn_extend(bth_psn(frame->bth), requester->unanswered_psn);

	if (unlikely(!requester_is_running(pair)))
		return DROP_QP_NOT_READY;
	if (unlikely(psn_before(psn, requester->unanswered_psn)))
		return DROP_DUPLICATE;
	if (unlikely(!psn_before(psn, requester->fresh_psn)))
		return DROP_OUT_OF_SEQUENCE;
	/* An earlier packet of this burst has brought the queue pair to its end. */
	if (unlikely(first_unanswered(pair)->status))
		return DROP_QP_NOT_READY;
	return frame->bth->opcode == IB_ACK ? take_acknowledgement(pair, frame, psn)
					    : take_response(pair, frame, psn);
}

void answers_settle(struct queue_pair *pair)
{
	struct dma *dma = &transport_of(pair)->responses;

	if (!dma_is_empty(dma) && unlikely(!dma_scatter(dma, pair->setup.pd->memory)))
		send_queue_fail_at(pair, dma->failure.psn, IBV_WC_LOC_PROT_ERR);
	send_queue_retire(pair);
}

void answers_set_timer(struct queue_pair *pair)
{
	struct requester *requester = &pair->requester;
	const struct port *port = pair->qp.port;

	if (requester->waits_for_rnr)
		return;
	if (!is_reliable(pair) || !send_queue_is_busy(pair)) {
		node_timer_stop(port->node, &requester->timer);
	} else if (requester->must_restart_timer || !timer_is_running(&requester->timer)) {
		requester->port_packets = (uint32_t)port->counters.xmit_packets;
		node_timer_start(port->node, &requester->timer, queue_pair_timeout_ps(pair));
	}
	requester->must_restart_timer = false;
}

/* Waiting for a turn at a busy port is no failure. Waiting at one that sends nothing is. */
void answers_time_out(struct queue_pair *pair)
{
	struct requester *requester = &pair->requester;

	if (requester->waits_for_rnr) {
		requester->waits_for_rnr = false;
	} else if (psn_before(requester->unanswered_psn, requester->awaited_psn) ||
		   requester->port_packets == (uint32_t)pair->qp.port->counters.xmit_packets) {
		count_one(pair, TRANSPORT_TIMEOUTS);
		retry(pair, PKT_AFTER_TIMEOUT);
	}
}
