/* What an RC responder sends: responses to reads and atomics, and ACKs and NAKs, in PSN order. */
#include "dataplane/transport/burst.h"
#include "dataplane/transport/responder.h"

/* It is kept after it has been sent, because a duplicate of an atomic must not be carried out. */
struct reply {
	uint32_t first_psn, end_psn, msn;
	uint8_t request; /* its opcode */
	bool is_due, is_repeat, has_begun;
	uint32_t next_psn;
	union {
		struct remote_range left; /* of a read */
		uint64_t original;	  /* of an atomic */
	};
};

static unsigned capacity(const struct queue_pair *pair)
{
	return 1u << (pair->max_peer_reads > 1 ? g_bit_storage(pair->max_peer_reads - 1u) : 0);
}

static struct reply *reply_at(const struct queue_pair *pair, uint32_t place)
{
	return &pair->responder.replies[place & (capacity(pair) - 1)];
}

static bool is_nak(uint8_t syndrome)
{
	return (syndrome & IB_SYNDROME_KIND) != IB_SYNDROME_ACK;
}

void replies_owe(struct queue_pair *pair, uint8_t syndrome, uint32_t psn)
{
	pair->responder.owes_acknowledgement = true;
	pair->responder.syndrome = syndrome;
	pair->responder.acknowledged_psn = psn;
}

void replies_fail(struct queue_pair *pair, uint8_t syndrome, uint32_t psn)
{
	if (is_reliable(pair))
		replies_owe(pair, syndrome, psn);
	queue_pair_fail(pair);
}

static enum verdict check(const struct queue_pair *pair, struct remote_range range, unsigned access,
			  uint64_t *address)
{
	if (!(pair->access & access) || range.length > TRANSPORT_MESSAGE_MAX)
		return VERDICT_INVALID;
	return keys_find_remote(pair->setup.pd, pair->qp.number, range, access, address)
		       ? VERDICT_ACCEPTED
		       : VERDICT_FORBIDDEN;
}

static bool copy_word(struct queue_pair *pair, uint64_t *word, uint64_t address, bool is_write)
{
	struct dma *dma = &transport_of(pair)->requests;
	struct memory *memory = pair->setup.pd->memory;

	dma_add(dma, (struct dma_span){ .bytes = word, .size = sizeof(*word) }, address);
	return is_write ? dma_scatter(dma, memory) : dma_gather(dma, memory);
}

static enum verdict do_read(struct queue_pair *pair, const struct frame *frame, struct reply *reply)
{
	uint64_t address;

	if (frame->payload_size)
		return VERDICT_INVALID;
	reply->left = remote_range_of((const struct ib_reth *)frame->extensions);
	reply->end_psn = reply->first_psn + packets_for(pair, reply->left.length);
	return check(pair, reply->left, IBV_ACCESS_REMOTE_READ, &address);
}

/* It is atomic because one thread serves all of the adapter's queue pairs. */
static enum verdict do_atomic(struct queue_pair *pair, const struct frame *frame,
			      struct reply *reply)
{
	const struct ib_atomic_eth *header = (const struct ib_atomic_eth *)frame->extensions;
	const struct remote_range range = { be64toh(header->address), be32toh(header->rkey),
					    ATOMIC_SIZE };
	uint64_t value = be64toh(header->swap_add), address;

	if (frame->payload_size || range.address % ATOMIC_SIZE)
		return VERDICT_INVALID;

	enum verdict verdict = check(pair, range, IBV_ACCESS_REMOTE_ATOMIC, &address);

	if (verdict)
		return verdict;
	if (!copy_word(pair, &reply->original, address, false))
		return VERDICT_FORBIDDEN;
	if (reply->request == IB_FETCH_ADD)
		value += reply->original;
	else if (reply->original != be64toh(header->compare))
		return VERDICT_ACCEPTED;
	return copy_word(pair, &value, address, true) ? VERDICT_ACCEPTED : VERDICT_FORBIDDEN;
}

/* Its response is that of an empty read. */
static enum verdict do_atomic_write(struct queue_pair *pair, const struct frame *frame)
{
	const struct remote_range range =
		remote_range_of((const struct ib_reth *)frame->extensions);
	uint64_t value, address;

	if (frame->payload_size != ATOMIC_SIZE || range.length != ATOMIC_SIZE ||
	    range.address % ATOMIC_SIZE)
		return VERDICT_INVALID;

	enum verdict verdict = check(pair, range, IBV_ACCESS_REMOTE_WRITE, &address);

	if (verdict)
		return verdict;
	memcpy(&value, frame->payload, sizeof(value));
	return copy_word(pair, &value, address, true) ? VERDICT_ACCEPTED : VERDICT_FORBIDDEN;
}

static enum verdict carry_out(struct queue_pair *pair, const struct frame *frame,
			      struct reply *reply)
{
	if (reply->request == IB_READ_REQUEST)
		return do_read(pair, frame, reply);
	return reply->request == IB_ATOMIC_WRITE ? do_atomic_write(pair, frame)
						 : do_atomic(pair, frame, reply);
}

/* A new request proves that the oldest was answered, unless that has not even been sent once. */
static bool make_room(struct queue_pair *pair)
{
	struct responder *responder = &pair->responder;

	if (!responder->replies)
		responder->replies = g_new0(struct reply, capacity(pair));

	const struct reply *oldest = reply_at(pair, responder->end_reply);

	if (oldest->is_due && !oldest->is_repeat)
		return false;
	if (responder->end_reply - responder->next_reply == capacity(pair))
		responder->next_reply++;
	return true;
}

enum verdict replies_accept(struct queue_pair *pair, const struct frame *frame)
{
	struct responder *responder = &pair->responder;
	uint32_t psn = responder->expected_psn;
	struct reply reply = { .first_psn = psn,
			       .end_psn = psn + 1,
			       .next_psn = psn,
			       .msn = responder->msn + 1,
			       .request = frame->bth->opcode,
			       .is_due = true };

	/* It must see the writes before it, and its response vouches for them. */
	if (!receive_queue_settle(pair) || !make_room(pair))
		return VERDICT_INVALID;

	enum verdict verdict = carry_out(pair, frame, &reply);

	if (verdict)
		return verdict;
	*reply_at(pair, responder->end_reply++) = reply;
	responder->msn++;
	responder->expected_psn = reply.end_psn;
	responder->owes_acknowledgement = false;
	return VERDICT_ACCEPTED;
}

/*
 * The place of the oldest reply that ends after `psn`, or `end_reply`. They are compared by age,
 * because one may be kept for longer than psn_before() can tell.
 */
static uint32_t find_from(const struct queue_pair *pair, uint32_t psn)
{
	const struct responder *responder = &pair->responder;
	uint32_t place = responder->end_reply, age = responder->expected_psn - psn;

	for (unsigned left = responder->replies ? capacity(pair) : 0; left; left--, place--) {
		const struct reply *reply = reply_at(pair, place - 1);

		if (!reply->request || responder->expected_psn - reply->end_psn >= age)
			break;
	}
	return place;
}

/* A read may be asked for again from the middle. It is read anew, as the duplicate describes. */
static bool restart(struct queue_pair *pair, struct reply *reply, const struct frame *frame,
		    uint32_t psn)
{
	if (reply->request != frame->bth->opcode || psn_before(psn, reply->first_psn))
		return false;
	if (reply->request == IB_READ_REQUEST) {
		struct remote_range range =
			remote_range_of((const struct ib_reth *)frame->extensions);

		if (packets_for(pair, range.length) > reply->end_psn - psn)
			return false;
		reply->left = range;
	}
	reply->next_psn = psn;
	reply->is_due = reply->is_repeat = true;
	reply->has_begun = false;
	return true;
}

/* The requester has gone back, so it will ask again for whatever came after this. */
static void repeat_response(struct queue_pair *pair, const struct frame *frame, uint32_t psn)
{
	struct responder *responder = &pair->responder;
	uint32_t place = find_from(pair, psn);

	if (place == responder->end_reply || !restart(pair, reply_at(pair, place), frame, psn))
		return;
	if ((int32_t)(place - responder->next_reply) < 0)
		responder->next_reply = place;
	while (++place != responder->end_reply)
		reply_at(pair, place)->is_due = false;
	if (!is_nak(responder->syndrome))
		responder->owes_acknowledgement = false;
}

/* The ACK stops short of the next read or atomic, whose response it would declare lost. */
static void repeat_acknowledgement(struct queue_pair *pair, uint32_t psn)
{
	const struct responder *responder = &pair->responder;
	uint32_t place = find_from(pair, psn);
	uint32_t end_psn = place == responder->end_reply ? responder->expected_psn
							 : reply_at(pair, place)->first_psn;

	if (!responder->owes_acknowledgement ||
	    psn_before(responder->acknowledged_psn, end_psn - 1))
		replies_owe(pair, IB_ACK_NO_CREDITS, end_psn - 1);
}

void replies_repeat(struct queue_pair *pair, const struct frame *frame, uint32_t psn)
{
	switch (frame->bth->opcode) {
	case IB_READ_REQUEST:
	case IB_COMPARE_SWAP:
	case IB_FETCH_ADD:
	case IB_ATOMIC_WRITE:
		repeat_response(pair, frame, psn);
		break;
	default:
		repeat_acknowledgement(pair, psn);
	}
}

/* A responder that a request has failed still answers those before it, and then sends its NAK. */
static struct reply *next_due(struct queue_pair *pair)
{
	struct responder *responder = &pair->responder;

	if (pair->state == IBV_QPS_ERR &&
	    !(responder->owes_acknowledgement && responder->syndrome > IB_NAK_SEQUENCE))
		return NULL;
	for (; responder->next_reply != responder->end_reply; responder->next_reply++)
		if (reply_at(pair, responder->next_reply)->is_due)
			return reply_at(pair, responder->next_reply);
	return NULL;
}

/* What repeats takes the static route, and so arrives in order. */
static uint8_t marks_for(const struct queue_pair *pair, const struct reply *reply)
{
	return reply->is_repeat ? pkt_origin_marks(PKT_AFTER_REPEATED_REQUEST) : pair->route_mark;
}

static bool add_atomic_response(struct queue_pair *pair, struct qp_burst *burst,
				struct reply *reply)
{
	const struct packet_kind kind = { .opcode = IB_ATOMIC_ACK };
	uint8_t *at =
		burst_add(pair, burst, &pair->peer, kind, reply->next_psn, marks_for(pair, reply));
	be64_t original = htobe64(reply->original);

	if (!at)
		return false;
	*(struct ib_aeth *)at = aeth_make(IB_ACK_NO_CREDITS, reply->msn);
	memcpy(at + sizeof(struct ib_aeth), &original, sizeof(original));
	reply->is_due = false;
	return true;
}

static bool add_read_response(struct queue_pair *pair, struct qp_burst *burst, struct reply *reply)
{
	static const uint8_t opcodes[2][2] = { { IB_READ_RESPONSE_FIRST, IB_READ_RESPONSE_ONLY },
					       { IB_READ_RESPONSE_MIDDLE, IB_READ_RESPONSE_LAST } };
	struct dma *dma = &transport_of(pair)->outgoing;
	uint32_t size = MIN(reply->left.length, pair->mtu);
	const struct packet_kind kind = { opcodes[reply->has_begun][size == reply->left.length],
					  .payload_size = size };
	uint8_t *at =
		burst_add(pair, burst, &pair->peer, kind, reply->next_psn, marks_for(pair, reply));
	uint64_t address;

	if (!at)
		return false;
	if (kind.opcode != IB_READ_RESPONSE_MIDDLE) {
		*(struct ib_aeth *)at = aeth_make(IB_ACK_NO_CREDITS, reply->msn);
		at += sizeof(struct ib_aeth);
	}

	const struct dma_span span = burst_payload(burst, at, size, reply->next_psn++);

	if (keys_find_remote(pair->setup.pd, pair->qp.number, reply->left, IBV_ACCESS_REMOTE_READ,
			     &address))
		dma_add(dma, span, address);
	else
		dma_add_failure(dma, span.mark);
	reply->left.address += size;
	reply->left.length -= size;
	reply->has_begun = true;
	reply->is_due = reply->left.length != 0;
	return true;
}

/* Whether another burst may follow at once. */
static bool fill(struct queue_pair *pair, struct qp_burst *burst)
{
	for (struct reply *reply; (reply = next_due(pair));) {
		bool is_atomic =
			reply->request == IB_COMPARE_SWAP || reply->request == IB_FETCH_ADD;

		if (!(is_atomic ? add_atomic_response : add_read_response)(pair, burst, reply))
			return burst->count == QP_BURST_MAX;
	}
	return false;
}

void replies_send(struct queue_pair *pair)
{
	struct qp_burst burst;
	uint32_t failed_psn;

	burst.count = burst.blocks = 0;
	for (bool goes_on = true; goes_on;) {
		goes_on = fill(pair, &burst);
		if (burst.count && unlikely(!burst_send(pair, &burst, &failed_psn))) {
			pair->responder.next_reply = pair->responder.end_reply;
			pair->setup.ops->event(pair, IBV_EVENT_QP_ACCESS_ERR);
			replies_fail(pair, IB_NAK_REMOTE_ACCESS, failed_psn);
		}
	}
	replies_acknowledge(pair);
}

void replies_acknowledge(struct queue_pair *pair)
{
	struct responder *responder = &pair->responder;

	if (responder->owes_acknowledgement && !next_due(pair) &&
	    burst_acknowledge(pair, responder->acknowledged_psn,
			      aeth_make(responder->syndrome, responder->msn)))
		responder->owes_acknowledgement = false;
}
