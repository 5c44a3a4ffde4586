/* Cutting work into request packets. */
#include "dataplane/transport/burst.h"
#include "dataplane/transport/requester.h"

enum {
	/* Packets that may go unanswered: enough for any path, and few to waste on a dead peer. */
	WINDOW_PACKETS = 1024,
	/* A long message asks for an ACK this often, which shows that it is getting through. */
	ACK_INTERVAL_PACKETS = 64,
};

/* The part of some work that the next packet carries or, in a read, asks for. */
struct segment {
	uint32_t offset, end_psn;
	struct packet_kind kind;
};

static struct segment cut(const struct queue_pair *pair, const struct work *work, uint32_t psn)
{
	const struct operation *operation = work->operation;
	uint32_t offset = (psn - work->first_psn) * pair->mtu;

	if (operation->kind != WORK_MESSAGE) {
		unsigned size = operation->kind == WORK_ATOMIC_WRITE ? ATOMIC_SIZE : 0;

		return (struct segment){ offset,
					 work->end_psn,
					 { operation->only, false, true, size } };
	}

	bool is_first = psn == work->first_psn, is_last = psn + 1 == work->end_psn;
	uint8_t last = is_first ? operation->only : operation->last;
	uint8_t earlier = is_first ? operation->first : operation->first + 1;
	const struct packet_kind kind = {
		.opcode = service_of(pair) | (is_last ? last : earlier),
		.is_solicited = is_last && operation->may_solicit &&
				work->request.flags & IBV_SEND_SOLICITED,
		.asks_for_ack =
			is_reliable(pair) &&
			(is_last || (psn + 1 - work->first_psn) % ACK_INTERVAL_PACKETS == 0),
		.payload_size = MIN(work->length - offset, pair->mtu),
	};

	return (struct segment){ offset, psn + 1, kind };
}

static struct ib_atomic_eth atomic_header(const struct send_request *request)
{
	bool adds = request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;

	return (struct ib_atomic_eth){
		.address = htobe64(request->remote.address),
		.rkey = htobe32(request->remote.key),
		.swap_add = htobe64(adds ? request->remote.compare_add : request->remote.swap),
		.compare = htobe64(adds ? 0 : request->remote.compare_add),
	};
}

/* Returns where the payload goes. */
static uint8_t *write_extensions(uint8_t *at, const struct queue_pair *pair,
				 const struct work *work, const struct segment *segment)
{
	const struct send_request *request = &work->request;
	const struct opcode_info *info = &opcode_info[segment->kind.opcode];
	uint8_t *payload = at + info->extensions_size;

	if (info->extensions & IB_HAS_DETH)
		*(struct ib_deth *)at =
			(struct ib_deth){ htobe32(request->to.qkey), htobe32(pair->qp.number) };
	if (info->extensions & IB_HAS_RETH)
		*(struct ib_reth *)at =
			(struct ib_reth){ htobe64(request->remote.address + segment->offset),
					  htobe32(request->remote.key),
					  htobe32(work->length - segment->offset) };
	if (info->extensions & IB_HAS_ATOMIC_ETH)
		*(struct ib_atomic_eth *)at = atomic_header(request);
	if (info->extensions & (IB_HAS_IMMDT | IB_HAS_IETH)) {
		be32_t word = info->extensions & IB_HAS_IMMDT ? request->immediate
							      : htobe32(request->invalidate_key);

		memcpy(payload - sizeof(word), &word, sizeof(word));
	}
	return payload;
}

static void note_sent(struct requester *requester, const struct work *work,
		      const struct segment *segment)
{
	if (segment->kind.asks_for_ack && psn_before(requester->awaited_psn, segment->end_psn)) {
		if (!psn_before(requester->unanswered_psn, requester->awaited_psn))
			requester->must_restart_timer = true;
		requester->awaited_psn = segment->end_psn;
	}
	requester->next_psn = segment->end_psn;
	if (psn_before(requester->fresh_psn, segment->end_psn))
		requester->fresh_psn = segment->end_psn;
	if (segment->end_psn == work->end_psn) {
		requester->next++;
		requester->reads += work_needs_response(work);
	}
}

/* What repeats after a loss takes the static route, and so does what follows it unanswered. */
static uint8_t marks_for(const struct queue_pair *pair, uint32_t psn)
{
	const struct requester *requester = &pair->requester;

	if (unlikely(psn != requester->fresh_psn))
		return pkt_origin_marks(requester->resend_cause);
	return requester->has_gone_back ? 0 : pair->route_mark;
}

static bool add_packet(struct queue_pair *pair, struct qp_burst *burst, const struct work *work)
{
	const struct send_request *request = &work->request;
	const struct ud_address *to = pair->setup.type == IBV_QPT_UD ? &request->to : &pair->peer;
	uint32_t psn = pair->requester.next_psn;
	const struct segment segment = cut(pair, work, psn);
	unsigned size = segment.kind.payload_size;
	uint8_t *at = burst_add(pair, burst, to, segment.kind, psn, marks_for(pair, psn));

	if (!at)
		return false;
	at = write_extensions(at, pair, work, &segment);
	if (work->operation->kind == WORK_ATOMIC_WRITE)
		memcpy(at, &request->remote.swap, size);
	else if (request->flags & IBV_SEND_INLINE)
		memcpy(at, (const uint8_t *)work->sges + segment.offset, size);
	else
		dma_add_list(&transport_of(pair)->outgoing, burst_payload(burst, at, size, psn),
			     pair->setup.pd, work->sges, segment.offset, 0);
	note_sent(&pair->requester, work, &segment);
	return true;
}

static bool perform(const struct queue_pair *pair, const struct send_request *request)
{
	if (request->opcode == IBV_WR_BIND_MW)
		return keys_bind(pair->setup.pd, pair->qp.number, &request->bind);
	return keys_invalidate(pair->setup.pd, KEYS_ANY_QPN, request->invalidate_key);
}

/* Once only, however often the requester goes back over it. */
static void do_local(struct queue_pair *pair, struct work *work)
{
	if (!work->is_done && !perform(pair, &work->request)) {
		work->status = IBV_WC_MW_BIND_ERR;
		return;
	}
	work->is_done = true;
	pair->requester.next++;
	send_queue_pass(pair, pair->requester.unanswered_psn);
}

/* A fence waits for reads and atomics; before local work, it waits for everything. */
static bool is_held_back(const struct queue_pair *pair, const struct work *work)
{
	const struct requester *requester = &pair->requester;
	bool is_fenced = work->request.flags & IBV_SEND_FENCE;

	if (work->status || (pair->state == IBV_QPS_SQD && !work_has_started(pair, work)))
		return true;
	if (!is_reliable(pair))
		return false;
	if (work->operation->kind == WORK_LOCAL)
		return is_fenced && requester->unanswered != requester->next;
	return requester->next_psn - requester->unanswered_psn >= WINDOW_PACKETS ||
	       (is_fenced && requester->reads) ||
	       (work_needs_response(work) && requester->reads >= MAX(pair->max_reads, 1));
}

static struct work *next_work(struct queue_pair *pair)
{
	const struct requester *requester = &pair->requester;

	if (requester->next == requester->end &&
	    (pair->state != IBV_QPS_RTS || !send_queue_fetch(pair)))
		return NULL;

	struct work *work = work_at(pair, requester->next);

	return is_held_back(pair, work) ? NULL : work;
}

/* Whether another burst may follow at once. Local work waits for the payloads before it. */
static bool fill(struct queue_pair *pair, struct qp_burst *burst)
{
	for (struct work *work; (work = next_work(pair));) {
		if (likely(work->operation->kind != WORK_LOCAL)) {
			if (!add_packet(pair, burst, work))
				return burst->count == QP_BURST_MAX;
		} else if (burst->count) {
			return true;
		} else {
			do_local(pair, work);
		}
	}
	return false;
}

void requests_send(struct queue_pair *pair)
{
	struct qp_burst burst;
	uint32_t failed_psn;

	burst.count = burst.blocks = 0;
	for (bool goes_on = requester_is_running(pair) && !pair->requester.waits_for_rnr;
	     goes_on;) {
		goes_on = fill(pair, &burst);
		if (burst.count && unlikely(!burst_send(pair, &burst, &failed_psn)))
			send_queue_fail_at(pair, failed_psn, IBV_WC_LOC_PROT_ERR);
		if (!is_reliable(pair))
			send_queue_pass(pair, pair->requester.next_psn);
	}
}
