/* The checks on a request packet, and the carrying out of sends and writes. */
#include "dataplane/transport/responder.h"

/* Where in what kind of message a packet lies. */
struct position {
	enum inbound message;
	bool is_first, is_last;
};

static struct position position_of(const struct frame *frame)
{
	static const struct position positions[IB_OPERATION_MASK + 1] = {
		[IB_SEND_FIRST] = { INBOUND_SEND, true, false },
		[IB_SEND_MIDDLE] = { INBOUND_SEND, false, false },
		[IB_SEND_LAST] = { INBOUND_SEND, false, true },
		[IB_SEND_LAST_IMM] = { INBOUND_SEND, false, true },
		[IB_SEND_LAST_INVALIDATE] = { INBOUND_SEND, false, true },
		[IB_SEND_ONLY] = { INBOUND_SEND, true, true },
		[IB_SEND_ONLY_IMM] = { INBOUND_SEND, true, true },
		[IB_SEND_ONLY_INVALIDATE] = { INBOUND_SEND, true, true },
		[IB_WRITE_FIRST] = { INBOUND_WRITE, true, false },
		[IB_WRITE_MIDDLE] = { INBOUND_WRITE, false, false },
		[IB_WRITE_LAST] = { INBOUND_WRITE, false, true },
		[IB_WRITE_LAST_IMM] = { INBOUND_WRITE, false, true },
		[IB_WRITE_ONLY] = { INBOUND_WRITE, true, true },
		[IB_WRITE_ONLY_IMM] = { INBOUND_WRITE, true, true },
		[IB_READ_REQUEST] = { INBOUND_NONE, true, true },
		[IB_COMPARE_SWAP] = { INBOUND_NONE, true, true },
		[IB_FETCH_ADD] = { INBOUND_NONE, true, true },
		[IB_ATOMIC_WRITE] = { INBOUND_NONE, true, true },
	};

	return positions[frame->bth->opcode & IB_OPERATION_MASK];
}

static bool has(const struct frame *frame, enum ib_extension extension)
{
	return opcode_info[frame->bth->opcode].extensions & extension;
}

static bool invalidate(const struct queue_pair *pair, const struct frame *frame)
{
	be32_t key;

	memcpy(&key, frame->extensions, sizeof(key));
	return keys_invalidate(pair->setup.pd, pair->qp.number, be32toh(key));
}

static enum verdict take_send(struct queue_pair *pair, const struct frame *frame,
			      struct position position)
{
	const struct responder *responder = &pair->responder;

	if (position.is_first && unlikely(!receive_queue_hold(pair)))
		return VERDICT_NO_RECEIVE;
	if (unlikely(frame->payload_size > responder->receive->room - responder->received))
		return VERDICT_TOO_LONG;
	if (unlikely(has(frame, IB_HAS_IETH)) && !invalidate(pair, frame))
		return VERDICT_FORBIDDEN;
	receive_queue_place(pair, frame->payload, frame->payload_size, responder->received);
	if (position.is_last)
		receive_queue_finish(
			pair,
			(struct ibv_wc){ .byte_len = responder->received + frame->payload_size },
			frame);
	return VERDICT_ACCEPTED;
}

/* The key is checked for every packet, since the region may go away between two of them. */
static enum verdict take_write(struct queue_pair *pair, const struct frame *frame,
			       struct position position)
{
	struct responder *responder = &pair->responder;
	struct dma *dma = &transport_of(pair)->requests;
	uint64_t address;

	if (position.is_first)
		responder->write = *(const struct ib_reth *)frame->extensions;

	const struct remote_range range = remote_range_of(&responder->write);
	uint32_t left = range.length - responder->received;

	if (unlikely(
		    !(pair->access & IBV_ACCESS_REMOTE_WRITE) ||
		    (position.is_last ? frame->payload_size != left : frame->payload_size >= left)))
		return VERDICT_INVALID;
	if (unlikely(!keys_find_remote(pair->setup.pd, pair->qp.number, range,
				       IBV_ACCESS_REMOTE_WRITE, &address)))
		return VERDICT_FORBIDDEN;
	if (has(frame, IB_HAS_IMMDT) && unlikely(!receive_queue_hold(pair)))
		return VERDICT_NO_RECEIVE;
	dma_add(dma,
		(struct dma_span){ frame->payload, frame->payload_size,
				   receive_queue_mark(pair, false) },
		address + responder->received);
	if (position.is_last)
		dma_end_message(dma);
	if (has(frame, IB_HAS_IMMDT))
		receive_queue_finish(pair,
				     (struct ibv_wc){ .opcode = IBV_WC_RECV_RDMA_WITH_IMM,
						      .byte_len = range.length },
				     frame);
	return VERDICT_ACCEPTED;
}

/* All packets of a message but the last are full, and only a lone packet may be empty. */
static bool is_well_formed(const struct queue_pair *pair, const struct frame *frame,
			   struct position position)
{
	if (pair->responder.inbound != (position.is_first ? INBOUND_NONE : position.message))
		return false;
	if (!position.is_last)
		return frame->payload_size == pair->mtu;
	return frame->payload_size <= pair->mtu && (position.is_first || frame->payload_size);
}

/* For a packet that has the expected PSN. */
static enum verdict execute(struct queue_pair *pair, const struct frame *frame,
			    struct position position)
{
	struct responder *responder = &pair->responder;

	if (unlikely(!is_well_formed(pair, frame, position)))
		return VERDICT_INVALID;
	if (position.message == INBOUND_NONE)
		return replies_accept(pair, frame);
	if (position.is_first)
		responder->received = 0;

	enum verdict verdict = position.message == INBOUND_SEND ? take_send(pair, frame, position)
								: take_write(pair, frame, position);

	if (unlikely(verdict))
		return verdict;
	responder->received += frame->payload_size;
	responder->inbound = position.is_last ? INBOUND_NONE : position.message;
	responder->msn += position.is_last;
	if (bth_asks_for_ack(frame->bth) && is_reliable(pair))
		replies_owe(pair, IB_ACK_NO_CREDITS, responder->expected_psn);
	responder->expected_psn++;
	return VERDICT_ACCEPTED;
}

/* The owner learns of it from the receive that was in use, or else from an event. */
static void fail(struct queue_pair *pair, enum verdict verdict)
{
	static const struct {
		enum ibv_wc_status status;
		enum ibv_event_type event;
		uint8_t syndrome;
	} outcomes[] = {
		[VERDICT_INVALID] = { IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR,
				      IB_NAK_INVALID_REQUEST },
		[VERDICT_FORBIDDEN] = { IBV_WC_LOC_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR,
					IB_NAK_REMOTE_ACCESS },
		[VERDICT_TOO_LONG] = { IBV_WC_LOC_LEN_ERR, IBV_EVENT_QP_REQ_ERR,
				       IB_NAK_INVALID_REQUEST },
	};
	const struct receive *receive = pair->responder.receive;

	if (!receive_queue_settle(pair))
		return;
	if (receive && receive->is_held)
		receive_queue_finish(pair, (struct ibv_wc){ .status = outcomes[verdict].status },
				     NULL);
	else
		pair->setup.ops->event(pair, outcomes[verdict].event);
	replies_fail(pair, outcomes[verdict].syndrome, pair->responder.expected_psn);
}

static enum drop refuse_out_of_order(struct queue_pair *pair, const struct frame *frame,
				     uint32_t psn)
{
	struct responder *responder = &pair->responder;

	if (psn_before(psn, responder->expected_psn)) {
		count_one(pair, TRANSPORT_DUPLICATE_REQUESTS);
		replies_repeat(pair, frame, psn);
		return DROP_DUPLICATE;
	}
	if (!responder->awaits_resend) {
		count_one(pair, TRANSPORT_OUT_OF_SEQUENCE);
		replies_owe(pair, IB_NAK_SEQUENCE, responder->expected_psn);
		responder->awaits_resend = true;
	}
	return DROP_OUT_OF_SEQUENCE;
}

static enum drop receive_reliable(struct queue_pair *pair, const struct frame *frame, uint32_t psn)
{
	struct responder *responder = &pair->responder;

	if (unlikely(psn != responder->expected_psn))
		return refuse_out_of_order(pair, frame, psn);
	/* A NAK that is still waiting to leave would ask for what has now come. */
	if (unlikely(responder->awaits_resend) && responder->owes_acknowledgement)
		replies_owe(pair, IB_ACK_NO_CREDITS, psn - 1);

	enum verdict verdict = execute(pair, frame, position_of(frame));

	responder->awaits_resend = verdict == VERDICT_NO_RECEIVE;
	if (likely(!verdict))
		return DROP_NONE;
	if (verdict == VERDICT_NO_RECEIVE) {
		replies_owe(pair, IB_SYNDROME_RNR_NAK | pair->min_rnr_timer, psn);
		return DROP_NO_RECEIVE;
	}
	fail(pair, verdict);
	return DROP_REFUSED;
}

/* UC drops a flawed message, uses its receive for the next, and tells the sender nothing. */
static enum drop receive_unreliable(struct queue_pair *pair, const struct frame *frame,
				    uint32_t psn)
{
	struct responder *responder = &pair->responder;
	const struct position position = position_of(frame);

	if (unlikely(psn != responder->expected_psn))
		count_one(pair, TRANSPORT_OUT_OF_SEQUENCE);
	if (psn != responder->expected_psn || position.is_first)
		responder->inbound = INBOUND_NONE;
	responder->expected_psn = psn;

	bool is_stray = !position.is_first && responder->inbound == INBOUND_NONE;
	enum verdict verdict = execute(pair, frame, position);

	if (likely(!verdict))
		return DROP_NONE;
	if (verdict == VERDICT_TOO_LONG)
		receive_queue_finish(pair, (struct ibv_wc){ .status = IBV_WC_LOC_LEN_ERR }, NULL);
	responder->inbound = INBOUND_NONE;
	responder->expected_psn++;
	if (is_stray)
		return DROP_OUT_OF_SEQUENCE;
	return verdict == VERDICT_NO_RECEIVE ? DROP_NO_RECEIVE : DROP_REFUSED;
}

enum drop responder_receive(struct queue_pair *pair, const struct frame *frame)
{
	uint32_t psn = psn_extend(bth_psn(frame->bth), pair->responder.expected_psn);

	return is_reliable(pair) ? receive_reliable(pair, frame, psn)
				 : receive_unreliable(pair, frame, psn);
}

/* A receive starts with room for a GRH, whether or not one comes. */
enum drop responder_receive_datagram(struct queue_pair *pair, const struct frame *frame)
{
	struct ibv_wc wc = { .byte_len = sizeof(struct ib_grh) + frame->payload_size,
			     .wc_flags = frame->grh ? IBV_WC_GRH : 0 };

	if (unlikely(be32toh(datagram_deth(frame)->qkey) != pair->peer.qkey))
		return DROP_BAD_QKEY;
	if (unlikely(!receive_queue_hold(pair)))
		return DROP_NO_RECEIVE;
	if (unlikely(wc.byte_len > pair->responder.receive->room)) {
		receive_queue_finish(pair, (struct ibv_wc){ .status = IBV_WC_LOC_LEN_ERR }, NULL);
		return DROP_REFUSED;
	}
	if (frame->grh)
		receive_queue_place(pair, frame->grh, sizeof(struct ib_grh), 0);
	receive_queue_place(pair, frame->payload, frame->payload_size, sizeof(struct ib_grh));
	receive_queue_finish(pair, wc, frame);
	return DROP_NONE;
}
