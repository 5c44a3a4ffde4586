/* A member's window of chunks: what it sends, what it repeats, and the results that come back. */
#include "dataplane/node/slowdown.h"
#include "dataplane/reduce/internal.h"
#include "dataplane/reduce/message.h"

#define TIMEOUT_PS (100 * PS_PER_US)

enum {
	BACKOFF_MAX = 64,
	STALL_DIVISOR = 16,
	/* Silence more often means a late member than a loss, so a timeout repeats only a few. */
	PROBES = 8,
};

static struct reduce_member *member_of(struct qp *qp)
{
	return owner_of(qp, struct reduce_member, ud.qp);
}

static struct reduce_chunk *chunk_at(struct reduce_member *member, uint32_t sequence)
{
	return &member->chunks[sequence % REDUCE_SLOTS];
}

static void set_due(struct reduce_member *member, struct reduce_chunk *chunk, bool is_due)
{
	member->due_count += is_due - chunk->is_due;
	chunk->is_due = is_due;
}

static ps_t first_timeout_ps(const struct reduce_member *member)
{
	const struct node *node = member_node(member);

	return MAX(node_slowed_ps(node, TIMEOUT_PS), node->driver->stall_ps / STALL_DIVISOR);
}

static bool cut_chunk(struct reduce_member *member)
{
	struct reduce_chunk *chunk = chunk_at(member, member->cut);

	*chunk = (struct reduce_chunk){
		.offset = member->offset,
		.bytes_left = member->bytes_left,
		.cut_ps = node_now(member_node(member)),
		.size = (uint16_t)MIN(member->bytes_left, member->chunk_size),
		.type_operation = member->type_operation,
	};
	if (member->ops->load && !member->ops->load(member, chunk, member->cut % REDUCE_SLOTS)) {
		member_fail(member, REDUCE_BAD_BUFFER);
		return false;
	}
	member->cut++;
	member->offset += chunk->size;
	member->bytes_left -= chunk->size;
	member->has_more = member->bytes_left != 0;
	return true;
}

/* False if the queue pair has to wait for its turn. */
static bool send_chunk(struct reduce_member *member, uint32_t sequence)
{
	const struct reduce_chunk *chunk = chunk_at(member, sequence);
	const struct ud_address to = { .lid = be16toh(member->record.switch_lid),
				       .sl = member->record.sl,
				       .qpn = REDUCE_QPN,
				       .qkey = REDUCE_QKEY };
	const struct reduce_header header = {
		.magic = htobe16(REDUCE_MAGIC),
		.kind = REDUCE_CONTRIBUTION,
		.type_operation = chunk->type_operation,
		.tree = member->record.tree,
		.sequence = htobe32(sequence),
		.received = htobe32(member->answered),
		.bytes_left = htobe64(chunk->bytes_left),
	};
	uint8_t *payload = ud_send_begin(&member->ud, &to, sizeof(header) + chunk->size);

	if (!payload)
		return false;
	memcpy(payload, &header, sizeof(header));
	member->ops->read(member, chunk, sequence % REDUCE_SLOTS, payload + sizeof(header));
	ud_send_commit(&member->ud);
	member->counters.sent_packets++;
	if (!timer_is_running(&member->timeout))
		node_timer_start(member_node(member), &member->timeout, member->timeout_ps);
	return true;
}

static bool send_repeats(struct reduce_member *member)
{
	for (uint32_t sequence = member->answered; member->due_count; sequence++) {
		if (!chunk_at(member, sequence)->is_due)
			continue;
		if (!send_chunk(member, sequence))
			return false;
		set_due(member, chunk_at(member, sequence), false);
		member->counters.repeated_packets++;
	}
	return true;
}

static bool can_send_next(const struct reduce_member *member)
{
	return member->sent - member->answered < REDUCE_WINDOW &&
	       (member->sent != member->cut || member->has_more);
}

static void send_chunks(struct qp *qp)
{
	struct reduce_member *member = member_of(qp);

	if (!member_has_tree(member) || !send_repeats(member))
		return;
	while (can_send_next(member) && (member->sent != member->cut || cut_chunk(member)) &&
	       send_chunk(member, member->sent))
		member->sent++;
}

static void send_soon(struct qp *qp)
{
	struct reduce_member *member = member_of(qp);

	if (member_has_tree(member) && (member->due_count || can_send_next(member)))
		qp_wait_turn(qp, member->record.sl);
}

/* Each timeout goes on where the last one stopped, so that every chunk has its turn. */
static void probe(struct reduce_member *member)
{
	unsigned left = PROBES;

	for (uint32_t looks = member->sent - member->answered; looks && left; looks--) {
		if (member->probed - member->answered >= member->sent - member->answered)
			member->probed = member->answered;

		struct reduce_chunk *chunk = chunk_at(member, member->probed++);

		set_due(member, chunk, !chunk->is_answered);
		left -= chunk->is_due;
	}
}

/* The timer is not moved for each result, so it first looks whether any came meanwhile. */
void chunks_time_out(struct timer *timer)
{
	struct reduce_member *member = owner_of(timer, struct reduce_member, timeout);
	struct node *node = member_node(member);
	ps_t quiet_ps = node_now(node) - member->progress_ps;

	if (!member_has_tree(member) || member->answered == member->sent)
		return;
	if (quiet_ps < member->timeout_ps) {
		node_timer_start(node, timer, member->timeout_ps - quiet_ps);
		return;
	}
	if (member->timeout_ps / BACKOFF_MAX < first_timeout_ps(member))
		member->timeout_ps = ps_stretch(member->timeout_ps, 2);
	probe(member);
	node_timer_start(node, timer, member->timeout_ps);
	send_soon(&member->ud.qp);
}

/* Results come in order, so those that one has overtaken were lost, or their contributions were. */
static void note_answer(struct reduce_member *member, uint32_t sequence)
{
	chunk_at(member, sequence)->is_answered = true;
	set_due(member, chunk_at(member, sequence), false);
	for (; !reduce_is_before(sequence, member->passed); member->passed++)
		set_due(member, chunk_at(member, member->passed), member->passed != sequence);
	while (member->answered != member->sent && chunk_at(member, member->answered)->is_answered)
		member->answered++;
	while (member->delivered != member->cut &&
	       chunk_at(member, member->delivered)->is_delivered)
		member->delivered++;
	member->probed = member->answered;
	member->progress_ps = node_now(member_node(member));
	if (member->timeout_ps != first_timeout_ps(member))
		node_timer_start(member_node(member), &member->timeout, first_timeout_ps(member));
	member->timeout_ps = first_timeout_ps(member);
}

static enum reduce_failure deliver(struct reduce_member *member, struct reduce_chunk *chunk,
				   const struct reduce_message *message)
{
	if (message->header.type_operation != chunk->type_operation || message->size != chunk->size)
		return REDUCE_MISMATCHED;
	if (!chunk->is_delivered && !member->ops->write(member, chunk, message->numbers))
		return REDUCE_BAD_BUFFER;
	member->counters.received_packets += !chunk->is_delivered;
	chunk->is_delivered = true;
	return REDUCE_OK;
}

static enum drop check_result(struct reduce_member *member, const struct frame *frame,
			      const struct reduce_header *header)
{
	uint32_t sequence = be32toh(header->sequence);

	if (!member_has_tree(member) || header->tree != member->record.tree)
		return DROP_QP_NOT_READY;
	if (header->kind != REDUCE_RESULT || frame->lrh->slid != member->record.switch_lid)
		return DROP_WRONG_PEER;
	if (!reduce_is_before(sequence, member->sent))
		return DROP_OUT_OF_SEQUENCE;
	if (reduce_is_before(sequence, member->answered) || chunk_at(member, sequence)->is_answered)
		return DROP_DUPLICATE;
	return DROP_NONE;
}

static enum drop receive_result(struct qp *qp, const struct frame *frame)
{
	struct reduce_member *member = member_of(qp);
	struct reduce_message message;
	enum drop drop = reduce_parse(&message, frame);

	if (drop || (drop = check_result(member, frame, &message.header)))
		return drop;

	uint32_t sequence = be32toh(message.header.sequence);
	enum reduce_failure failure = deliver(member, chunk_at(member, sequence), &message);

	if (failure) {
		member_fail(member, failure);
		return DROP_NONE;
	}
	note_answer(member, sequence);
	if (!member->has_more && member->delivered == member->cut)
		member_finish(member);
	member_check_limit(member);
	return DROP_NONE;
}

const struct qp_ops chunks_qp_ops = {
	.receive = receive_result,
	.receive_done = send_soon,
	.send = send_chunks,
};

bool chunks_resume(struct reduce_member *member, uint32_t first)
{
	if (member->cut - first > REDUCE_SLOTS || reduce_is_before(member->delivered, first))
		return false;
	for (unsigned slot = 0; slot < REDUCE_SLOTS; slot++)
		member->chunks[slot].is_answered = member->chunks[slot].is_due = false;
	member->due_count = 0;
	member->answered = member->passed = member->sent = first;
	member->timeout_ps = first_timeout_ps(member);
	member->progress_ps = node_now(member_node(member));
	node_timer_stop(member_node(member), &member->timeout);
	send_soon(&member->ud.qp);
	return true;
}

void reduce_member_start(struct reduce_member *member, enum reduce_type type,
			 enum reduce_operation operation, uint64_t size)
{
	assert(!member->is_busy && !member->failure && size % reduce_type_size(type) == 0);
	member->type_operation = bits_of(REDUCE_TYPE, type) | bits_of(REDUCE_OPERATION, operation);
	member->offset = 0;
	member->bytes_left = size;
	member->has_more = true;
	member_begin(member);
	send_soon(&member->ud.qp);
}
