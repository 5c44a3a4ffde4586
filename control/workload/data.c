#include "control/workload/data.h"

#include "dataplane/base/rng.h"

enum {
	/* A prime, so that a payload which lands some whole packets off does not match. */
	NOISE_PERIOD = 65521,
	NOISE_PER_FLOW = 4099,
};

static uint8_t noise[NOISE_PERIOD + IB_MTU_MAX];

__attribute__((constructor)) static void make_noise(void)
{
	struct rng rng = { 0 };

	for (size_t i = 0; i < NOISE_PERIOD; i++)
		noise[i] = (uint8_t)rng_next(&rng);
	memcpy(noise + NOISE_PERIOD, noise, IB_MTU_MAX);
}

uint64_t data_flow_address(unsigned flow)
{
	return (uint64_t)flow * NOISE_PER_FLOW;
}

/* Between one packet's payload and the address that it belongs to. */
typedef void move_fn(struct data *data, uint8_t *payload, uint64_t address, size_t size);

static void read_piece(struct data *data, uint8_t *payload, uint64_t address, size_t size)
{
	memcpy(payload,
	       data->words ? (uint8_t *)data->words + address : noise + address % NOISE_PERIOD,
	       size);
}

static void add_words(uint32_t *restrict words, const uint8_t *restrict payload, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t word;

		memcpy(&word, payload + i * sizeof(word), sizeof(word));
		words[i] += word;
	}
}

/* RC delivers each payload once, so it can be added where it lands, with no copy in between. */
static void write_piece(struct data *data, uint8_t *payload, uint64_t address, size_t size)
{
	if (!data->words)
		*data->corrupt += memcmp(payload, noise + address % NOISE_PERIOD, size) != 0;
	else if (address & DATA_ADDS)
		add_words(data->words + (address - DATA_ADDS) / KIND_WORD_SIZE, payload,
			  size / KIND_WORD_SIZE);
	else
		memcpy((uint8_t *)data->words + address, payload, size);
}

/* Every message is one range, so no payload straddles two. */
static size_t move(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
		   const struct iovec *range, move_fn *move_piece)
{
	size_t moved = 0, offset = 0;

	for (const struct iovec *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
		if (offset == range->iov_len) {
			range++;
			offset = 0;
		}
		assert(buffer->iov_len <= MIN(range->iov_len - offset, IB_MTU_MAX));
		move_piece(owner_of(memory, struct data, real), buffer->iov_base,
			   (uintptr_t)range->iov_base + offset, buffer->iov_len);
		offset += buffer->iov_len;
		moved += buffer->iov_len;
	}
	return moved;
}

static size_t read_memory(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
			  const struct iovec *ranges, unsigned range_count)
{
	return move(memory, buffers, buffer_count, ranges, read_piece);
}

static size_t write_memory(struct memory *memory, const struct iovec *buffers,
			   unsigned buffer_count, const struct iovec *ranges, unsigned range_count)
{
	return move(memory, buffers, buffer_count, ranges, write_piece);
}

/*
 * A rank's integers are its weight times an odd number for each place. Their sum is then the sum of
 * the weights times that number, and any that is missing, repeated or misplaced changes it.
 */
uint32_t data_weight(unsigned rank)
{
	return (uint32_t)rng_next(&(struct rng){ rank }) | 1;
}

static uint32_t word_at(uint64_t place, uint32_t weight)
{
	return (2 * (uint32_t)place + 1) * weight;
}

static void fill(uint32_t *words, struct transfer range, uint32_t weight)
{
	for (uint64_t place = range.offset / KIND_WORD_SIZE;
	     place < (range.offset + range.length) / KIND_WORD_SIZE; place++)
		words[place] = word_at(place, weight);
}

static bool holds(const uint32_t *words, struct transfer range, uint32_t weight)
{
	uint32_t difference = 0;

	for (uint64_t place = range.offset / KIND_WORD_SIZE;
	     place < (range.offset + range.length) / KIND_WORD_SIZE; place++)
		difference |= words[place] ^ word_at(place, weight);
	return !difference;
}

void data_make(uint8_t *payload, uint64_t offset, unsigned size, uint32_t weight)
{
	uint32_t word = word_at(offset / KIND_WORD_SIZE, weight);

	for (unsigned at = 0; at < size; at += KIND_WORD_SIZE, word += 2 * weight)
		memcpy(payload + at, &word, sizeof(word));
}

bool data_matches(const uint8_t *payload, uint64_t offset, unsigned size, uint32_t weight)
{
	uint8_t expected[IB_MTU_MAX];

	data_make(expected, offset, size, weight);
	return !memcmp(payload, expected, size);
}

/* The part of its buffer that a member contributes. */
static struct transfer input_of(const struct workload *workload, unsigned index)
{
	uint64_t size = workload->options.size;

	return workload->kind->outcome == OUTCOME_SUM
		       ? (struct transfer){ .length = size }
		       : kind_shares(size, workload->group_size, index, index + 1);
}

struct memory *data_init(struct data *data, const struct workload *workload, unsigned rank,
			 uint64_t *corrupt, GError **error)
{
	static const struct memory_ops ops = { read_memory, write_memory };

	*data = (struct data){ .real.ops = &ops, .corrupt = corrupt };
	hollow_memory_init(&data->hollow, rank);
	if (!workload->options.checks)
		return &data->hollow.memory;
	if (!workload->kind->outcome)
		return &data->real;
	data->words = g_try_malloc0(workload->options.size);
	if (!data->words) {
		error_failed(error, "there is no memory for the ranks' buffers; lower the size");
		return NULL;
	}
	fill(data->words, input_of(workload, workload_member(workload, rank).index),
	     data_weight(rank));
	return &data->real;
}

void data_clear(struct data *data)
{
	g_clear_pointer(&data->words, g_free);
}

static bool is_right(const uint32_t *words, const struct workload *workload, unsigned group)
{
	bool is_sum = workload->kind->outcome == OUTCOME_SUM;
	uint32_t weights = 0;

	for (unsigned index = 0; index < workload->group_size; index++) {
		uint32_t weight = data_weight(workload_rank(workload, group, index));

		if (!is_sum && !holds(words, input_of(workload, index), weight))
			return false;
		weights += weight;
	}
	return !is_sum || holds(words, input_of(workload, 0), weights);
}

void data_verify(struct data *data, const struct workload *workload, unsigned rank)
{
	if (data->words)
		*data->corrupt += !is_right(data->words, workload, workload_group(workload, rank));
	data_clear(data);
}
