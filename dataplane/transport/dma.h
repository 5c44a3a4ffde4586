/* Copies between packets and a program's memory, collected so that one call makes them all. */
#pragma once

#include "dataplane/transport/memory.h"

/* Tells whoever asked for a copy which one has failed. */
struct dma_mark {
	uint32_t psn;
	uint16_t index;
	bool is_receive;
};

/* Bytes of a packet, which must stay in place until the copy is made. */
struct dma_span {
	const void *bytes;
	uint32_t size;
	struct dma_mark mark;
};

/* Zeroed, it is empty. */
struct dma {
	struct dma_piece *pieces;
	unsigned count, capacity;
	bool has_failed; /* at a key; nothing after that is copied */
	struct dma_mark failure;
};

void dma_clear(struct dma *dma);

static inline bool dma_is_empty(const struct dma *dma)
{
	return !dma->count && !dma->has_failed;
}

/* `address` is in the program, and its key has been checked. */
void dma_add(struct dma *dma, struct dma_span span, uint64_t address);
/* From `offset` on in a scatter list that is long enough. False if a key forbids it. */
bool dma_add_list(struct dma *dma, struct dma_span span, const struct pd *pd,
		  const struct ibv_sge *sges, uint32_t offset, unsigned access);
/* For a copy that a key forbids. */
void dma_add_failure(struct dma *dma, struct dma_mark mark);
/* Programs watch the end of a message to learn that all of it is there, so that lands last. */
void dma_end_message(struct dma *dma);

/* Each leaves `dma` empty. If false, `failure` marks the first copy that was not made. */
bool dma_gather(struct dma *dma, struct memory *memory);
bool dma_scatter(struct dma *dma, struct memory *memory);
/*
 * From hollow memory into `pkts`, which the marks index. A hollow packet gets only the seed of its
 * first byte, so its noise runs on even where the scatter list jumps.
 */
bool dma_gather_hollow(struct dma *dma, const struct memory *memory, const struct pkt *pkts);
