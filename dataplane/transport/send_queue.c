/* Send requests, from the owner's queue through their checks to their completions. */
#include "dataplane/transport/requester.h"

enum {
	RC = 1 << IBV_QPT_RC,
	CONNECTED = RC | 1 << IBV_QPT_UC,
	ALL = CONNECTED | 1 << IBV_QPT_UD,
};

#define SEND(services, only, last) \
	{ \
		WORK_MESSAGE, services, IBV_WC_SEND, only, IB_SEND_FIRST, last, true \
	}
#define WRITE(only, last, may_solicit) \
	{ \
		WORK_MESSAGE, CONNECTED, IBV_WC_RDMA_WRITE, only, IB_WRITE_FIRST, last, \
			may_solicit \
	}
#define SINGLE(what, which, opcode) \
	{ \
		.kind = (what), .services = RC, .completion = (which), .only = (opcode) \
	}
#define LOCAL(which) \
	{ \
		.kind = WORK_LOCAL, .services = CONNECTED, .completion = (which) \
	}

static const struct operation operations[] = {
	[IBV_WR_SEND] = SEND(ALL, IB_SEND_ONLY, IB_SEND_LAST),
	[IBV_WR_SEND_WITH_IMM] = SEND(ALL, IB_SEND_ONLY_IMM, IB_SEND_LAST_IMM),
	[IBV_WR_SEND_WITH_INV] = SEND(RC, IB_SEND_ONLY_INVALIDATE, IB_SEND_LAST_INVALIDATE),
	[IBV_WR_RDMA_WRITE] = WRITE(IB_WRITE_ONLY, IB_WRITE_LAST, false),
	[IBV_WR_RDMA_WRITE_WITH_IMM] = WRITE(IB_WRITE_ONLY_IMM, IB_WRITE_LAST_IMM, true),
	[IBV_WR_RDMA_READ] = SINGLE(WORK_READ, IBV_WC_RDMA_READ, IB_READ_REQUEST),
	[IBV_WR_ATOMIC_CMP_AND_SWP] = SINGLE(WORK_ATOMIC, IBV_WC_COMP_SWAP, IB_COMPARE_SWAP),
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = SINGLE(WORK_ATOMIC, IBV_WC_FETCH_ADD, IB_FETCH_ADD),
	[IBV_WR_ATOMIC_WRITE] = SINGLE(WORK_ATOMIC_WRITE, IBV_WC_ATOMIC_WRITE, IB_ATOMIC_WRITE),
	[IBV_WR_BIND_MW] = LOCAL(IBV_WC_BIND_MW),
	[IBV_WR_LOCAL_INV] = LOCAL(IBV_WC_LOCAL_INV),
};

static const struct operation *operation_of(uint32_t opcode)
{
	static const struct operation unsupported = { .kind = WORK_UNSUPPORTED };

	return opcode < G_N_ELEMENTS(operations) ? &operations[opcode] : &unsupported;
}

static enum ibv_wc_status copy_inline(const struct queue_pair *pair, struct work *work)
{
	if (work->operation->kind != WORK_MESSAGE)
		return IBV_WC_LOC_QP_OP_ERR;
	if (work->request.count > pair->setup.max_inline)
		return IBV_WC_LOC_LEN_ERR;
	work->length = work->request.count;
	if (work->length)
		memcpy(work->sges, work->request.data, work->length);
	return IBV_WC_SUCCESS;
}

static enum ibv_wc_status copy_list(const struct queue_pair *pair, struct work *work)
{
	const struct ibv_sge *sges = work->request.data;
	uint64_t length = 0;

	if (work->request.count > pair->setup.max_send_sges)
		return IBV_WC_LOC_QP_OP_ERR;
	for (unsigned i = 0; i < work->request.count; i++) {
		work->sges[i] = sges[i];
		length += work->sges[i].length;
	}
	if (length > TRANSPORT_MESSAGE_MAX ||
	    (work->operation->kind == WORK_ATOMIC && length < ATOMIC_SIZE))
		return IBV_WC_LOC_LEN_ERR;
	work->length = work->operation->kind == WORK_ATOMIC ? ATOMIC_SIZE : (uint32_t)length;
	return IBV_WC_SUCCESS;
}

static enum ibv_wc_status check_datagram(const struct queue_pair *pair, struct work *work)
{
	const struct port *port = pair->qp.port;
	struct ud_address *to = &work->request.to;

	if (!to->lid || to->sl >= IB_SL_COUNT)
		return IBV_WC_LOC_QP_OP_ERR;
	if (work->length > (port->state == PORT_ACTIVE ? port->settings.neighbor_mtu : IB_MTU_MAX))
		return IBV_WC_LOC_LEN_ERR;
	to->qpn &= IB_24_BITS;
	/* A Q_Key with its top bit set is privileged, and stands for the queue pair's own. */
	if (to->qkey >> 31)
		to->qkey = pair->peer.qkey;
	return IBV_WC_SUCCESS;
}

static enum ibv_wc_status take_over(const struct queue_pair *pair, struct work *work)
{
	const struct operation *operation = work->operation;

	if (!(operation->services & 1u << pair->setup.type))
		return IBV_WC_LOC_QP_OP_ERR;
	if (operation->kind == WORK_ATOMIC_WRITE)
		work->length = ATOMIC_SIZE;
	if (operation->kind == WORK_LOCAL || operation->kind == WORK_ATOMIC_WRITE)
		return IBV_WC_SUCCESS;

	enum ibv_wc_status status = work->request.flags & IBV_SEND_INLINE ? copy_inline(pair, work)
									  : copy_list(pair, work);

	return !status && pair->setup.type == IBV_QPT_UD ? check_datagram(pair, work) : status;
}

static void grow(struct queue_pair *pair)
{
	struct requester *requester = &pair->requester;
	uint32_t capacity = MAX(2 * requester->capacity, 1);
	size_t size = work_size(pair);
	uint8_t *slots = g_malloc_n(capacity, size);

	for (uint32_t place = requester->oldest; place != requester->end; place++)
		memcpy(slots + (place & (capacity - 1)) * size, work_at(pair, place), size);
	g_free(requester->slots);
	requester->slots = slots;
	requester->capacity = capacity;
}

bool send_queue_fetch(struct queue_pair *pair)
{
	struct requester *requester = &pair->requester;
	struct send_request request;

	if (!pair->setup.ops->next_send(pair, &request))
		return false;
	if (requester->end - requester->oldest == requester->capacity)
		grow(pair);

	struct work *work = work_at(pair, requester->end++);

	*work = (struct work){ .request = request,
			       .operation = operation_of(request.opcode),
			       .first_psn = requester->next_psn,
			       .end_psn = requester->next_psn };
	work->status = (uint8_t)take_over(pair, work);
	if (!work->status && work->operation->kind != WORK_LOCAL)
		work->end_psn += packets_for(pair, work->length);
	return true;
}

static bool is_answered(const struct work *work, uint32_t psn)
{
	return work->first_psn == work->end_psn ? work->is_done : !psn_before(psn, work->end_psn);
}

/* After the requester has gone back, answers to the first attempt may overtake the second. */
void send_queue_pass(struct queue_pair *pair, uint32_t psn)
{
	struct requester *requester = &pair->requester;

	requester->unanswered_psn = psn;
	if (psn_before(requester->next_psn, psn))
		requester->next_psn = psn;
	for (; requester->unanswered != requester->end; requester->unanswered++) {
		const struct work *work = work_at(pair, requester->unanswered);

		if (!is_answered(work, psn))
			break;
		if (requester->next == requester->unanswered)
			requester->next++;
		else if (work_needs_response(work))
			requester->reads--;
	}
}

void send_queue_fail_at(struct queue_pair *pair, uint32_t psn, enum ibv_wc_status status)
{
	struct requester *requester = &pair->requester;
	uint32_t place = requester->oldest;

	while (!psn_before(psn, work_at(pair, place)->end_psn))
		place++;
	work_at(pair, place)->status = (uint8_t)status;
	if (psn_before(psn, requester->next_psn)) {
		requester->next = place;
		requester->next_psn = psn;
	}
}

static bool complete(struct queue_pair *pair, const struct work *work)
{
	struct ibv_wc wc = {
		.wr_id = work->request.id,
		.status = work->status,
		.opcode = work->operation->completion,
		.byte_len = work->length,
	};

	return queue_pair_complete(pair, &wc, false);
}

/* On an unreliable service, an error in sending leaves the receive queue working. */
static void stop(struct queue_pair *pair)
{
	if (is_reliable(pair))
		queue_pair_fail(pair);
	else if (pair->state != IBV_QPS_ERR)
		pair->state = IBV_QPS_SQE;
	send_queue_flush(pair);
}

void send_queue_retire(struct queue_pair *pair)
{
	struct requester *requester = &pair->requester;
	unsigned unreported = 0;

	while (requester->oldest != requester->end) {
		const struct work *work = work_at(pair, requester->oldest);

		if (requester->oldest == requester->unanswered && !work->status)
			break;
		requester->oldest++;
		unreported++;
		if (!work->status && !pair->setup.signals_all &&
		    !(work->request.flags & IBV_SEND_SIGNALED))
			continue;
		pair->setup.ops->free_sends(pair, unreported);
		unreported = 0;
		complete(pair, work);
		if (unlikely(work->status))
			stop(pair);
	}
	if (unreported)
		pair->setup.ops->free_sends(pair, unreported);
}

/* It takes one queueful at most, so that an owner who keeps posting cannot hold it here. */
void send_queue_flush(struct queue_pair *pair)
{
	struct requester *requester = &pair->requester;
	uint32_t limit = requester->end + TRANSPORT_REQUESTS_MAX;
	bool has_room = true;

	while (requester->oldest != requester->end ||
	       (has_room && requester->end != limit && send_queue_fetch(pair))) {
		struct work *work = work_at(pair, requester->oldest++);

		work->status = IBV_WC_WR_FLUSH_ERR;
		pair->setup.ops->free_sends(pair, 1);
		has_room = complete(pair, work);
	}
	requester->unanswered = requester->next = requester->end;
	requester->unanswered_psn = requester->fresh_psn = requester->next_psn;
}

bool send_queue_is_busy(const struct queue_pair *pair)
{
	const struct requester *requester = &pair->requester;

	if (requester->unanswered == requester->end)
		return false;
	return pair->state == IBV_QPS_RTS ||
	       (pair->state == IBV_QPS_SQD &&
		work_has_started(pair, work_at(pair, requester->unanswered)));
}
