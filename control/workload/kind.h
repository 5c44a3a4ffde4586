/* What tells one workload from another: who sends what to whom, and what each send waits for. */
#pragma once

#include "control/workload/pattern.h"
#include "control/workload/workload.h"

enum {
	KIND_WORD_SIZE = 4, /* collectives work on 32-bit integers */
	KIND_PARTS_MAX = 17,
};

/* What the ranks hold at the end. */
enum outcome {
	OUTCOME_NONE,	/* a pattern: payloads are checked as they arrive, and not kept */
	OUTCOME_SUM,	/* of all members' buffers */
	OUTCOME_GATHER, /* each member's share, in its place */
};

/* A rank, as its group sees it. */
struct member {
	unsigned index, count;
	uint64_t size;
};

/* A stretch of the buffer, which goes to the same place in the receiver's. */
struct transfer {
	uint64_t offset, length;
	bool adds;
};

/* A collective. No member has two flows out, or two flows in, with the same `part`. */
struct algorithm {
	unsigned parts;
	/* The member at the far end of that flow out, or the sender's own index if it has none. */
	unsigned (*peer)(struct member sender, unsigned part);
	unsigned (*steps)(struct member sender, unsigned part);
	struct transfer (*transfer)(struct member sender, unsigned part, unsigned step);
	/* How much of the flow may be sent, given how much has come in on each part. */
	uint64_t (*ready)(struct member sender, unsigned part, const uint64_t *received);
};

extern const struct algorithm algorithm_ring_reduce, algorithm_ring_gather, algorithm_tree,
	algorithm_halving_doubling;

struct workload_kind {
	const char *name;
	/* Adds one group's flows to an array of struct workload_flow. NULL if a file has them. */
	void (*plan)(const struct workload *workload, unsigned group, GArray *flows);
	const struct algorithm *algorithm; /* of a collective */
	enum pattern_kind pattern;	   /* of a pattern */
	enum outcome outcome;
	/* Among n ranks, busbw is algbw times this, times (n - 1) / n. With 0 they are equal. */
	unsigned bus_passes;
	unsigned window;    /* how many of a rank's flows may be under way at once */
	bool is_in_network; /* see in_network.h */
};

const struct workload_kind *kind_find(const char *name, GError **error);

/* Shares `first` up to `end`, of `count` that differ by a word at most. */
static inline struct transfer kind_shares(uint64_t size, unsigned count, unsigned first,
					  unsigned end)
{
	uint64_t words = size / KIND_WORD_SIZE, offset = words * first / count;

	return (struct transfer){ .offset = offset * KIND_WORD_SIZE,
				  .length = (words * end / count - offset) * KIND_WORD_SIZE };
}

static inline unsigned workload_rank(const struct workload *workload, unsigned group,
				     unsigned index)
{
	return workload->options.groups ? index * workload->group_count + group
					: group * workload->group_size + index;
}

static inline unsigned workload_group(const struct workload *workload, unsigned rank)
{
	return workload->options.groups ? rank % workload->group_count
					: rank / workload->group_size;
}

static inline struct member workload_member(const struct workload *workload, unsigned rank)
{
	unsigned index = workload->options.groups ? rank / workload->group_count
						  : rank % workload->group_size;

	return (struct member){ index, workload->group_size, workload->options.size };
}
