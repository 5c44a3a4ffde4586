/*
 * Each chunk's way through a switch: up as the sum of its children's, and down as
 * the result. A child counts once for a chunk, and only members repeat by
 * themselves, so a switch needs no timeout.
 */
#include "dataplane/reduce/arithmetic.h"
#include "dataplane/reduce/tree.h"

/* Buffers are released far away, and nothing says when; so a tree without one asks again. */
#define RETRY_MIN_PS (20 * PS_PER_US)
#define RETRY_MAX_PS (50 * PS_PER_MS)

enum {
	/* The windows bound first sendings. This bounds the repeats behind a port that is stuck. */
	REPEAT_QUEUE_MAX = 8 * REDUCE_SLOTS
};

static bool set_has(const struct child_set *set, unsigned child)
{
	return set->words[child / 64] >> child % 64 & 1;
}

static void set_add(struct child_set *set, unsigned child)
{
	set->words[child / 64] |= UINT64_C(1) << child % 64;
}

static struct slot *slot_of(struct tree *tree, uint32_t sequence)
{
	return &tree->slots[sequence % REDUCE_SLOTS];
}

static void free_slot(struct tree *tree, struct slot *slot)
{
	reducer_return_buffers(tree->reducer, slot->sum);
	reducer_return_buffers(tree->reducer, slot->early);
	*slot = (struct slot){ 0 };
}

/* False if it has run out of buffers. */
static bool send_owed(const struct tree *tree, struct slot *slot)
{
	if (slot->is_owed_to_parent && !reducer_send(tree, &tree->setup.parent, slot))
		return false;
	slot->is_owed_to_parent = false;
	for (unsigned word = 0; word < G_N_ELEMENTS(slot->owed.words); word++)
		for (uint64_t *bits = &slot->owed.words[word]; *bits; *bits &= *bits - 1) {
			unsigned child = 64 * word + (unsigned)__builtin_ctzll(*bits);

			if (!reducer_send(tree, &tree->children[child], slot))
				return false;
		}
	return true;
}

static void retry_later(struct tree *tree)
{
	tree->retry_ps = CLAMP(2 * tree->retry_ps, RETRY_MIN_PS, RETRY_MAX_PS);
	node_timer_start(tree->reducer->node, &tree->retry, tree->retry_ps);
}

/* Nothing overtakes what is owed already, since members take a gap for a loss. */
static void send_soon(struct tree *tree, struct slot *slot)
{
	if (!timer_is_running(&tree->retry) && !send_owed(tree, slot))
		retry_later(tree);
}

static void retry(struct timer *timer)
{
	struct tree *tree = owner_of(timer, struct tree, retry);
	uint32_t psn = tree->reducer->psn;
	unsigned done = 0;

	while (done < REDUCE_SLOTS && send_owed(tree, slot_of(tree, tree->floor + done)))
		done++;
	if (tree->reducer->psn != psn)
		tree->retry_ps = 0;
	if (done < REDUCE_SLOTS)
		retry_later(tree);
}

void tree_start(struct tree *tree)
{
	tree->floor = be32toh(tree->setup.first);
	tree->retry.fire = retry;
}

void tree_stop(struct tree *tree)
{
	node_timer_stop(tree->reducer->node, &tree->retry);
	for (unsigned i = 0; i < REDUCE_SLOTS; i++)
		free_slot(tree, &tree->slots[i]);
}

static void distribute(struct tree *tree, struct slot *slot)
{
	slot->state = SLOT_DONE;
	slot->header.kind = REDUCE_RESULT;
	slot->is_owed_to_parent = false;
	slot->owed = slot->heard;
	send_soon(tree, slot);
}

/* Every child has now said which results it has, so those can go. */
static void complete(struct tree *tree, struct slot *slot)
{
	while (reduce_is_before(tree->floor, be32toh(slot->header.received)))
		free_slot(tree, slot_of(tree, tree->floor++));
	if (!tree->setup.parent.port) {
		distribute(tree, slot);
		return;
	}
	slot->state = SLOT_SUMMED;
	slot->is_owed_to_parent = true;
	send_soon(tree, slot);
}

static void combine(struct slot *slot, const uint8_t *numbers)
{
	uint8_t how = slot->header.type_operation;
	bool is_first = !slot->combined++;

	if (how & REDUCE_MISMATCH)
		return;
	if (is_first)
		memcpy(slot->sum->numbers, numbers, slot->size);
	else
		reduce_combine(bits_get(how, REDUCE_TYPE), bits_get(how, REDUCE_OPERATION),
			       slot->sum->numbers, numbers, slot->size);
}

static void keep_early(struct tree *tree, struct slot *slot, unsigned child,
		       const struct reduce_message *message)
{
	struct tree_buffer *buffer = reducer_take_buffer(tree->reducer);
	struct tree_buffer **link = &slot->early;

	while (*link && (*link)->child < child)
		link = &(*link)->next;
	buffer->child = child;
	buffer->next = *link;
	memcpy(buffer->numbers, message->numbers, message->size);
	*link = buffer;
}

/* Floats are combined in the order of the children, so that timing cannot change a bit. */
static void combine_in_order(struct tree *tree, struct slot *slot, unsigned child,
			     const struct reduce_message *message)
{
	if (child != slot->combined) {
		keep_early(tree, slot, child, message);
		return;
	}
	combine(slot, message->numbers);
	while (slot->early && slot->early->child == slot->combined) {
		struct tree_buffer *buffer = slot->early;

		slot->early = g_steal_pointer(&buffer->next);
		combine(slot, buffer->numbers);
		reducer_return_buffers(tree->reducer, buffer);
	}
}

static void merge_header(struct slot *slot, const struct reduce_message *message)
{
	const struct reduce_header *header = &message->header;

	if (header->type_operation != slot->header.type_operation ||
	    header->bytes_left != slot->header.bytes_left || message->size != slot->size)
		slot->header.type_operation |= REDUCE_MISMATCH;
	if (slot->header.type_operation & REDUCE_MISMATCH)
		slot->size = 0;
	if (reduce_is_before(be32toh(header->received), be32toh(slot->header.received)))
		slot->header.received = header->received;
}

static bool has_room_to_repeat(const struct tree *tree, const struct reduce_neighbor *to)
{
	const struct port *port = &tree->reducer->node->ports[to->port];

	return port->lanes[port_vl_of(port, 0, tree->setup.sl) % PORT_DATA_VLS].queue.count <
	       REPEAT_QUEUE_MAX;
}

/* The child has had no result: either that was lost, or this switch has had none. */
static void take_repeat(struct tree *tree, struct slot *slot, unsigned child)
{
	if (slot->state == SLOT_DONE && has_room_to_repeat(tree, &tree->children[child]))
		set_add(&slot->owed, child);
	if (slot->state == SLOT_SUMMED) {
		slot->prompter = slot->prompter ?: child + 1;
		slot->is_owed_to_parent |= slot->prompter == child + 1 &&
					   has_room_to_repeat(tree, &tree->setup.parent);
	}
	send_soon(tree, slot);
}

static enum drop check_sequence(const struct tree *tree, const struct reduce_header *header)
{
	uint32_t sequence = be32toh(header->sequence);

	if (reduce_is_before(sequence, tree->floor))
		return DROP_DUPLICATE;
	if (sequence - tree->floor >= REDUCE_SLOTS ||
	    sequence - be32toh(header->received) >= REDUCE_WINDOW)
		return DROP_OUT_OF_SEQUENCE;
	return DROP_NONE;
}

enum drop tree_take_contribution(struct tree *tree, unsigned child,
				 const struct reduce_message *message)
{
	struct slot *slot = slot_of(tree, be32toh(message->header.sequence));
	enum drop drop = check_sequence(tree, &message->header);

	if (drop)
		return drop;
	if (set_has(&slot->heard, child)) {
		take_repeat(tree, slot, child);
		return DROP_NONE;
	}
	if (slot->state == SLOT_FREE)
		*slot = (struct slot){ .state = SLOT_ADDING,
				       .header = message->header,
				       .size = message->size,
				       .sum = reducer_take_buffer(tree->reducer) };
	set_add(&slot->heard, child);
	merge_header(slot, message);
	if (reduce_needs_order(bits_get(slot->header.type_operation, REDUCE_TYPE)))
		combine_in_order(tree, slot, child, message);
	else
		combine(slot, message->numbers);
	if (slot->combined == tree->child_count)
		complete(tree, slot);
	return DROP_NONE;
}

enum drop tree_take_result(struct tree *tree, const struct reduce_message *message)
{
	struct slot *slot = slot_of(tree, be32toh(message->header.sequence));

	if (slot->state != SLOT_SUMMED || slot->header.sequence != message->header.sequence)
		return DROP_DUPLICATE;
	slot->header = message->header;
	slot->size = message->size;
	memcpy(slot->sum->numbers, message->numbers, message->size);
	distribute(tree, slot);
	return DROP_NONE;
}
