/* Receive requests, from the owner's queue or a shared one to their completions. */
#include "dataplane/ethernet/roce.h"
#include "dataplane/transport/responder.h"

static bool take_shared(struct srq *srq, struct receive_request *request)
{
	if (!srq->ops->next_receive(srq, request))
		return false;
	if (srq->limit && srq->ops->count(srq) < srq->limit) {
		srq->limit = 0;
		srq->ops->limit_reached(srq);
	}
	return true;
}

static bool take(struct queue_pair *pair)
{
	struct srq *srq = pair->setup.srq;
	unsigned max_sges = srq ? srq->max_sges : pair->setup.max_receive_sges;
	struct receive_request request;
	uint64_t room = 0;

	if (!(srq ? take_shared(srq, &request) : pair->setup.ops->next_receive(pair, &request)))
		return false;
	if (unlikely(!pair->responder.receive))
		pair->responder.receive =
			g_malloc(sizeof(struct receive) + max_sges * sizeof(struct ibv_sge));

	struct receive *receive = pair->responder.receive;

	/* A list that is too long has no room at all. */
	for (unsigned i = 0; request.count <= max_sges && i < request.count; i++) {
		receive->sges[i] = request.sges[i];
		room += receive->sges[i].length;
	}
	receive->id = request.id;
	receive->room = (uint32_t)MIN(room, TRANSPORT_MESSAGE_MAX);
	receive->is_held = true;
	return true;
}

static bool is_held(const struct queue_pair *pair)
{
	return pair->responder.receive && pair->responder.receive->is_held;
}

bool receive_queue_hold(struct queue_pair *pair)
{
	if (is_held(pair) || take(pair))
		return true;
	count_one(pair, TRANSPORT_OUT_OF_RECEIVES);
	return false;
}

void receive_queue_place(struct queue_pair *pair, const void *bytes, uint32_t size, uint32_t offset)
{
	const struct pd *pd = pair->setup.srq ? pair->setup.srq->pd : pair->setup.pd;
	const struct dma_span span = { bytes, size, receive_queue_mark(pair, true) };

	dma_add_list(&transport_of(pair)->requests, span, pd, pair->responder.receive->sges, offset,
		     IBV_ACCESS_LOCAL_WRITE);
}

static void describe(struct held_completion *held, const struct queue_pair *pair,
		     const struct frame *frame)
{
	unsigned extensions = opcode_info[frame->bth->opcode].extensions;
	struct ibv_wc *wc = &held->wc;

	held->is_solicited = frame->bth->se_m_pad_tver & IB_BTH_SOLICITED;
	wc->pkey_index = pair->qp.pkey_index;
	wc->slid = be16toh(frame->lrh->slid);
	wc->sl = frame->grh && port_is_ethernet(pair->qp.port) ? roce_datagram_sl(frame->grh)
							       : (uint8_t)lrh_sl(frame->lrh);
	wc->dlid_path_bits = lid_path_bits(be16toh(frame->lrh->dlid), pair->qp.port->settings.lmc);
	wc->src_qp =
		extensions & IB_HAS_DETH ? deth_source_qpn(datagram_deth(frame)) : pair->peer.qpn;
	if (extensions & (IB_HAS_IMMDT | IB_HAS_IETH))
		memcpy(&wc->imm_data, last_extension(frame, sizeof(be32_t)), sizeof(be32_t));
	if (extensions & IB_HAS_IMMDT)
		wc->wc_flags |= IBV_WC_WITH_IMM;
	if (extensions & IB_HAS_IETH) {
		wc->wc_flags |= IBV_WC_WITH_INV;
		wc->invalidated_rkey = be32toh(wc->imm_data);
	}
}

void receive_queue_finish(struct queue_pair *pair, struct ibv_wc wc, const struct frame *frame)
{
	struct held_completion held = { .wc = wc };

	held.wc.wr_id = pair->responder.receive->id;
	held.wc.opcode |= IBV_WC_RECV;
	if (frame)
		describe(&held, pair, frame);
	pair->responder.receive->is_held = false;
	g_array_append_val(transport_of(pair)->completions, held);
}

/* The message that failed gets the error, and those that came after it are flushed. */
static void undo_from(struct queue_pair *pair, struct dma_mark failure)
{
	GArray *completions = transport_of(pair)->completions;

	if (!failure.is_receive)
		pair->setup.ops->event(pair, IBV_EVENT_QP_ACCESS_ERR);
	else if (failure.index == completions->len)
		receive_queue_finish(pair, (struct ibv_wc){ 0 }, NULL);
	for (unsigned i = failure.index; i < completions->len; i++)
		g_array_index(completions, struct held_completion, i).wc.status =
			i == failure.index && failure.is_receive ? IBV_WC_LOC_PROT_ERR
								 : IBV_WC_WR_FLUSH_ERR;
	replies_fail(pair, failure.is_receive ? IB_NAK_REMOTE_OPERATION : IB_NAK_REMOTE_ACCESS,
		     failure.psn);
}

bool receive_queue_settle(struct queue_pair *pair)
{
	struct transport *transport = transport_of(pair);
	GArray *completions = transport->completions;

	if (!dma_is_empty(&transport->requests) &&
	    unlikely(!dma_scatter(&transport->requests, pair->setup.pd->memory)))
		undo_from(pair, transport->requests.failure);
	for (unsigned i = 0; i < completions->len; i++) {
		struct held_completion *held =
			&g_array_index(completions, struct held_completion, i);

		queue_pair_complete(pair, &held->wc, held->is_solicited);
	}
	if (completions->len)
		g_array_set_size(completions, 0);
	return pair->state != IBV_QPS_ERR;
}

/* One queueful at most. What is on a shared queue stays there for the other queue pairs. */
void receive_queue_flush(struct queue_pair *pair)
{
	unsigned left = pair->setup.srq ? 0 : TRANSPORT_REQUESTS_MAX;

	while (is_held(pair) || (left-- && take(pair))) {
		struct ibv_wc wc = { .wr_id = pair->responder.receive->id,
				     .status = IBV_WC_WR_FLUSH_ERR,
				     .opcode = IBV_WC_RECV };

		pair->responder.receive->is_held = false;
		if (!queue_pair_complete(pair, &wc, false))
			break;
	}
}
