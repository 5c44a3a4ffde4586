/*
 * A member of a reduction group, as a client of an adapter port. It asks the manager for a tree,
 * sends its numbers up that in chunks, and carries on where it was if the tree is replaced.
 */
#pragma once

#include "dataplane/adapter/mad.h"
#include "dataplane/wire/reduce.h"

struct reduce_member;

/* One packet's part of an all-reduce. */
struct reduce_chunk {
	uint64_t offset, bytes_left;
	ps_t cut_ps;
	uint16_t size;
	uint8_t type_operation;
	bool is_due;	   /* to be sent */
	bool is_answered;  /* by the present tree */
	bool is_delivered; /* by any */
};

/* None may close the member. `slot`, below REDUCE_SLOTS, is the chunk's until it is reused. */
struct reduce_member_ops {
	/* Optional: a new chunk has that slot. False fails the member. */
	bool (*load)(struct reduce_member *member, const struct reduce_chunk *chunk, unsigned slot);
	/* The same numbers every time, even once their all-reduce is over: others may need them. */
	void (*read)(struct reduce_member *member, const struct reduce_chunk *chunk, unsigned slot,
		     uint8_t *numbers);
	/* Once for each chunk, in any order. False fails the member. */
	bool (*write)(struct reduce_member *member, const struct reduce_chunk *chunk,
		      const uint8_t *numbers);
	/* The join or the all-reduce is over: well, unless `failure` is set. */
	void (*done)(struct reduce_member *member);
};

struct reduce_setup {
	const struct reduce_member_ops *ops;
	struct port *port;
	const char *name; /* shorter than REDUCE_NAME_SIZE */
	unsigned rank, size;
	uint16_t pkey;
	uint8_t sl;
	ps_t patience_ps; /* how long a join or an all-reduce may go without progress */
};

struct reduce_counters {
	uint64_t sent_packets, repeated_packets, received_packets;
};

/* Embed one in its owner, who may read the first part. */
struct reduce_member {
	enum reduce_failure failure; /* for good */
	bool is_busy;		     /* done() is still to come */
	struct reduce_counters counters;

	const struct reduce_member_ops *ops;
	struct ud_qp ud;
	struct mad_client client;
	struct mad_request request;
	struct reduce_record record; /* as last answered */
	bool hears_manager;
	ps_t patience_ps, progress_ps;
	struct timer patience;
	struct timer pause; /* between requests that are refused */

	/* The all-reduce under way. */
	uint64_t offset, bytes_left;
	uint8_t type_operation;
	bool has_more; /* chunks to cut */
	unsigned chunk_size;

	/* Sequence numbers: of the first chunk that is not yet so. */
	uint32_t answered, delivered, sent, cut;
	uint32_t passed; /* one more than that of the latest result */
	uint32_t probed; /* where the next timeout starts to repeat */
	unsigned due_count;
	struct timer timeout;
	ps_t timeout_ps;
	struct reduce_chunk chunks[REDUCE_SLOTS];
};

/* Starts to join. False if the adapter has no queue pair left. */
bool reduce_member_open(struct reduce_member *member, const struct reduce_setup *setup);
/* Leaves the group, which ends it for the others once they have the results that this one had. */
void reduce_member_close(struct reduce_member *member);

/* Starts an all-reduce of `size` bytes, or with 0 a barrier. Not while busy, or once failed. */
void reduce_member_start(struct reduce_member *member, enum reduce_type type,
			 enum reduce_operation operation, uint64_t size);

/* The cause and the way out, for a person. */
const char *reduce_failure_text(enum reduce_failure failure);
/* The same, with what this member knows of it. The caller frees it. */
char *reduce_member_explain(const struct reduce_member *member);
