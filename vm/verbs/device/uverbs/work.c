/*
 * The data path between a program's rings and the transport. The program may change an element
 * while we look, so its header is copied once, and only the copy is read. The transport does the
 * same with the list or the inline bytes, after checking their count against the size of a slot.
 */
#include "vm/verbs/device/uverbs/qp.h"

static_assert(sizeof(struct rxe_sge) == sizeof(struct ibv_sge),
	      "the provider copies them as they are");

static struct uverbs_qp *qp_of(struct queue_pair *pair)
{
	return owner_of(pair, struct uverbs_qp, pair);
}

/* The barrier keeps the compiler from reading the original again in place of the copy. */
static void copy_once(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	__asm__ volatile("" : : "r"(to) : "memory");
}

/* Zeroed, an address stands for a bad handle. */
static struct ud_address destination(const struct uverbs_qp *qp, const struct rxe_send_wr *wr)
{
	const struct uverbs_ah *ah = uverbs_object_at(qp->object.context, OBJECT_AH,
						      wr->wr.ud.ah_num - UVERBS_FIRST_AH_NUMBER);
	struct ud_address to = { 0 };

	if (likely(ah && &ah->domain->pd == qp->pair.setup.pd))
		to = ah->address;
	to.qpn = wr->wr.ud.remote_qpn;
	to.qkey = wr->wr.ud.remote_qkey;
	return to;
}

static void decode_target(struct send_request *request, const struct uverbs_qp *qp,
			  const struct rxe_send_wr *wr)
{
	if (qp->pair.setup.type == IBV_QPT_UD) {
		request->to = destination(qp, wr);
	} else if (wr->opcode == IBV_WR_BIND_MW) {
		request->bind = (struct window_bind){
			.window_key = wr->wr.mw.mw_rkey,
			.new_key = wr->wr.mw.rkey,
			.region_key = wr->wr.mw.mr_lkey,
			.access = wr->wr.mw.access,
			.address = wr->wr.mw.addr,
			.length = wr->wr.mw.length,
		};
	} else if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
		   wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		request->remote.address = wr->wr.atomic.remote_addr;
		request->remote.key = wr->wr.atomic.rkey;
		request->remote.compare_add = wr->wr.atomic.compare_add;
		request->remote.swap = wr->wr.atomic.swap;
	} else {
		request->remote.address = wr->wr.rdma.remote_addr;
		request->remote.key = wr->wr.rdma.rkey;
	}
}

/* ibv_wr_set_inline_data() sets no flag, but leaves bytes and no list. */
static void decode_data(struct send_request *request, const struct rxe_dma_info *dma)
{
	if (dma->length && !dma->num_sge)
		request->flags |= IBV_SEND_INLINE;
	request->count = request->flags & IBV_SEND_INLINE ? dma->length : dma->num_sge;
	if (request->opcode == IBV_WR_ATOMIC_WRITE)
		memcpy(&request->remote.swap, request->data, sizeof(request->remote.swap));
}

static bool next_send(struct queue_pair *pair, struct send_request *request)
{
	struct uverbs_qp *qp = qp_of(pair);
	struct rxe_send_wqe element;

	if (ring_posted(&qp->sends) <= qp->sends_given)
		return false;

	const struct rxe_send_wqe *shared =
		ring_slot(&qp->sends, qp->sends.index + qp->sends_given++);

	copy_once(&element, shared, sizeof(element));
	*request = (struct send_request){
		.id = element.wr.wr_id,
		.opcode = element.wr.opcode,
		.flags = element.wr.send_flags,
		.data = shared + 1,
		.immediate = element.wr.ex.imm_data,
	};
	decode_target(request, qp, &element.wr);
	decode_data(request, &element.dma);
	return true;
}

static void free_sends(struct queue_pair *pair, unsigned count)
{
	struct uverbs_qp *qp = qp_of(pair);

	qp->sends_given -= count;
	ring_consume(&qp->sends, count);
}

static bool take_receive(struct ring *ring, struct receive_request *request)
{
	const struct rxe_recv_wqe *shared = ring_slot(ring, ring->index);
	struct rxe_recv_wqe element;

	if (!ring_posted(ring))
		return false;
	copy_once(&element, shared, sizeof(element));
	*request = (struct receive_request){
		.id = element.wr_id,
		.count = element.dma.num_sge,
		.sges = (const struct ibv_sge *)(shared + 1),
	};
	ring_consume(ring, 1);
	return true;
}

static bool next_receive(struct queue_pair *pair, struct receive_request *request)
{
	return take_receive(&qp_of(pair)->receives, request);
}

void uverbs_qp_empty(struct uverbs_qp *qp)
{
	qp->sends_given = 0;
	ring_consume(&qp->sends, ring_posted(&qp->sends));
	if (qp->receives.shared)
		ring_consume(&qp->receives, ring_posted(&qp->receives));
	uverbs_cq_withdraw(qp->send_cq, qp->pair.qp.number);
	if (qp->receive_cq != qp->send_cq)
		uverbs_cq_withdraw(qp->receive_cq, qp->pair.qp.number);
}

void uverbs_qp_set_failed(struct uverbs_qp *qp, bool has_failed)
{
	struct uverbs_context *context = qp->object.context;

	if (qp->has_failed == has_failed)
		return;
	qp->has_failed = has_failed;
	context->failed_qps += has_failed ? 1 : -1;
	atomic_store(&context->doorbell.shared->wants_receives, context->failed_qps);
	/* For a receive that was posted just before the program could see that. */
	if (has_failed)
		queue_pair_ring(&qp->pair);
}

static const char *explain(enum ibv_wc_status status)
{
	static const char *const reasons[] = {
		[IBV_WC_LOC_LEN_ERR] = "the message is too long for its buffer, or for the path",
		[IBV_WC_LOC_QP_OP_ERR] =
			"its opcode, list or address handle does not suit the queue pair",
		[IBV_WC_LOC_PROT_ERR] =
			"its L_Key does not open that memory, or the memory is gone",
		[IBV_WC_MW_BIND_ERR] = "the memory window cannot be bound or invalidated so",
		[IBV_WC_BAD_RESP_ERR] = "the peer's response does not fit the request",
		[IBV_WC_LOC_ACCESS_ERR] = "the peer's write was not allowed",
		[IBV_WC_REM_INV_REQ_ERR] = "the peer finds it invalid, or too long for its receive",
		[IBV_WC_REM_ACCESS_ERR] =
			"its R_Key, or the peer's queue pair, does not allow that access",
		[IBV_WC_REM_OP_ERR] = "the peer's receive has failed",
		[IBV_WC_RETRY_EXC_ERR] =
			"the peer does not answer; see `ibemu qps` and `ibemu trace`",
		[IBV_WC_RNR_RETRY_EXC_ERR] = "the peer has no receive posted",
	};

	return status < G_N_ELEMENTS(reasons) && reasons[status] ? reasons[status]
								 : "it has failed";
}

static void note_error(struct uverbs_qp *qp, const struct ibv_wc *wc)
{
	if (wc->status != IBV_WC_WR_FLUSH_ERR)
		device_file_log(&qp->object.context->file,
				"a %s request on queue pair %#x ends with status %u: %s",
				wc->opcode & IBV_WC_RECV ? "receive" : "send", wc->qp_num,
				wc->status, explain(wc->status));
	uverbs_qp_set_failed(qp, true);
}

static bool complete(struct queue_pair *pair, const struct ibv_wc *wc, bool is_solicited)
{
	struct uverbs_qp *qp = qp_of(pair);

	if (unlikely(wc->status != IBV_WC_SUCCESS))
		note_error(qp, wc);
	return uverbs_cq_add(wc->opcode & IBV_WC_RECV ? qp->receive_cq : qp->send_cq, wc,
			     is_solicited);
}

static void report(struct queue_pair *pair, enum ibv_event_type event)
{
	struct uverbs_qp *qp = qp_of(pair);

	if (event == IBV_EVENT_QP_FATAL || event == IBV_EVENT_QP_REQ_ERR ||
	    event == IBV_EVENT_QP_ACCESS_ERR) {
		device_file_log(&qp->object.context->file, "queue pair %#x has failed: %s",
				pair->qp.number,
				event == IBV_EVENT_QP_FATAL ? "its completion queue has overrun"
				: event == IBV_EVENT_QP_REQ_ERR
					? "its peer sent an invalid request"
					: "its peer asked for memory that it may not reach");
		uverbs_qp_set_failed(qp, true);
	}
	uverbs_report_on(&qp->object, event);
}

const struct queue_pair_ops uverbs_qp_ops = {
	.next_send = next_send,
	.free_sends = free_sends,
	.next_receive = next_receive,
	.complete = complete,
	.event = report,
};

static struct uverbs_srq *srq_of(struct srq *srq)
{
	return owner_of(srq, struct uverbs_srq, srq);
}

static bool next_shared_receive(struct srq *srq, struct receive_request *request)
{
	return take_receive(&srq_of(srq)->ring, request);
}

static unsigned count_shared_receives(struct srq *srq)
{
	return ring_posted(&srq_of(srq)->ring);
}

static void report_limit(struct srq *srq)
{
	uverbs_report_on(&srq_of(srq)->object, IBV_EVENT_SRQ_LIMIT_REACHED);
}

const struct srq_ops uverbs_srq_ops = {
	.next_receive = next_shared_receive,
	.count = count_shared_receives,
	.limit_reached = report_limit,
};
