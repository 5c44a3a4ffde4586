#include "dataplane/transport/dma.h"

#include "dataplane/node/hollow.h"
#include "dataplane/transport/hollow_memory.h"
#include "dataplane/transport/keys.h"

enum {
	WORD_SIZE = 8
};

struct dma_piece {
	struct dma_span span;
	uint64_t address;
};

typedef size_t copy_fn(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
		       const struct iovec *ranges, unsigned range_count);

void dma_clear(struct dma *dma)
{
	g_free(dma->pieces);
}

void dma_add(struct dma *dma, struct dma_span span, uint64_t address)
{
	if (unlikely(!span.size || dma->has_failed))
		return;
	if (unlikely(dma->count == dma->capacity)) {
		dma->capacity = MAX(2 * dma->capacity, 2);
		dma->pieces = g_renew(struct dma_piece, dma->pieces, dma->capacity);
	}
	dma->pieces[dma->count++] = (struct dma_piece){ span, address };
}

void dma_add_failure(struct dma *dma, struct dma_mark mark)
{
	if (!dma->has_failed)
		dma->failure = mark;
	dma->has_failed = true;
}

bool dma_add_list(struct dma *dma, struct dma_span span, const struct pd *pd,
		  const struct ibv_sge *sges, uint32_t offset, unsigned access)
{
	for (const struct ibv_sge *sge = sges; span.size; sge++) {
		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}

		uint32_t size = MIN(span.size, sge->length - offset);
		uint64_t address;

		if (unlikely(!keys_find_local(pd, sge, access, &address))) {
			dma_add_failure(dma, span.mark);
			return false;
		}
		dma_add(dma, (struct dma_span){ span.bytes, size, span.mark }, address + offset);
		span.bytes = (const uint8_t *)span.bytes + size;
		span.size -= size;
		offset = 0;
	}
	return true;
}

/* The last word becomes a piece of its own: a word, so that a flag is never seen half written. */
void dma_end_message(struct dma *dma)
{
	if (!dma->count || dma->has_failed)
		return;

	struct dma_piece *last = &dma->pieces[dma->count - 1];
	uint32_t tail_size = (uint32_t)((last->address + last->span.size - 1) % WORD_SIZE) + 1;

	if (tail_size >= last->span.size)
		return;
	last->span.size -= tail_size;

	const uint8_t *tail = (const uint8_t *)last->span.bytes + last->span.size;

	dma_add(dma, (struct dma_span){ tail, tail_size, last->span.mark },
		last->address + last->span.size);
}

/* Returns how many pieces were copied whole. Ranges are merged, as the kernel charges for each. */
static unsigned copy_pieces(const struct dma_piece *pieces, unsigned count, struct memory *memory,
			    copy_fn *copy)
{
	struct iovec buffers[MEMORY_PIECES_MAX], ranges[MEMORY_PIECES_MAX];
	unsigned range_count = 0, copied = 0;

	if (!count)
		return 0;
	for (unsigned i = 0; i < count; i++) {
		const struct dma_piece *piece = &pieces[i];

		buffers[i] = (struct iovec){ (void *)piece->span.bytes, piece->span.size };
		if (!i || piece[-1].address + piece[-1].span.size != piece->address)
			ranges[range_count++] =
				(struct iovec){ (void *)(uintptr_t)piece->address, 0 };
		ranges[range_count - 1].iov_len += piece->span.size;
	}

	size_t size = copy(memory, buffers, count, ranges, range_count);

	for (; copied < count && size >= pieces[copied].span.size; copied++)
		size -= pieces[copied].span.size;
	return copied;
}

static bool finish(struct dma *dma)
{
	bool is_whole = !dma->has_failed;

	dma->count = 0;
	dma->has_failed = false;
	return is_whole;
}

static bool run(struct dma *dma, struct memory *memory, copy_fn *copy)
{
	for (unsigned first = 0; first < dma->count; first += MEMORY_PIECES_MAX) {
		unsigned count = MIN(dma->count - first, MEMORY_PIECES_MAX);
		unsigned copied = copy_pieces(dma->pieces + first, count, memory, copy);

		if (unlikely(copied < count)) {
			dma->failure = dma->pieces[first + copied].span.mark;
			dma->has_failed = true;
			break;
		}
	}
	return finish(dma);
}

bool dma_gather(struct dma *dma, struct memory *memory)
{
	return run(dma, memory, memory->ops->read);
}

bool dma_scatter(struct dma *dma, struct memory *memory)
{
	return memory_is_hollow(memory) ? finish(dma) : run(dma, memory, memory->ops->write);
}

bool dma_gather_hollow(struct dma *dma, const struct memory *memory, const struct pkt *pkts)
{
	for (unsigned i = 0; i < dma->count; i++) {
		const struct dma_piece *piece = &dma->pieces[i];
		uint64_t seed = hollow_memory_seed(memory, piece->address);
		uint8_t *bytes = (uint8_t *)piece->span.bytes;

		if (!pkt_is_hollow(&pkts[piece->span.mark.index]))
			hollow_noise(bytes, piece->span.size, seed);
		else if (!i || piece[-1].span.mark.index != piece->span.mark.index)
			hollow_set_seed(bytes, seed);
	}
	return finish(dma);
}
