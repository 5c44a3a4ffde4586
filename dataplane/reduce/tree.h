/* What the reducer's two files share: one tree, as one switch has it. */
#pragma once

#include "dataplane/reduce/message.h"
#include "dataplane/reduce/reducer.h"

struct tree_buffer {
	struct tree_buffer *next;
	unsigned child;
	uint8_t numbers[REDUCE_CHUNK_MAX];
};

struct child_set {
	uint64_t words[REDUCE_CHILDREN_MAX / 64];
};

enum slot_state {
	SLOT_FREE,
	SLOT_ADDING,
	SLOT_SUMMED, /* it awaits the result from the parent */
	SLOT_DONE,   /* it keeps the result for children that have lost theirs */
};

/* One chunk on its way up and down. */
struct slot {
	enum slot_state state;
	struct reduce_header header; /* to send */
	unsigned size;
	unsigned combined; /* how many contributions are in `sum` */
	struct child_set heard, owed;
	bool is_owed_to_parent;
	/* 1 + the child whose repeats are passed up, so that they do not multiply. */
	unsigned prompter;
	struct tree_buffer *sum;
	struct tree_buffer *early; /* contributions that wait for their turn, by child */
};

struct tree {
	struct reducer *reducer;
	struct reduce_tree_block setup; /* but for its children */
	unsigned child_count;
	struct reduce_neighbor *children;
	uint32_t floor; /* all members below have the results before this one */
	/* It runs while packets are owed for want of a buffer. */
	struct timer retry;
	ps_t retry_ps;
	struct slot slots[REDUCE_SLOTS];
};

struct reducer {
	struct node *node;
	uint32_t ids[REDUCE_TREES]; /* as on the wire; 0 for a free entry */
	struct tree *trees[REDUCE_TREES];
	/* Buffers are made on first use, and kept while there is a tree. The windows bound them. */
	struct tree_buffer *spares;
	struct reducer_usage usage;
	unsigned buffers_in_use;
	uint32_t psn;
};

void tree_start(struct tree *tree);
void tree_stop(struct tree *tree);
enum drop tree_take_contribution(struct tree *tree, unsigned child,
				 const struct reduce_message *message);
enum drop tree_take_result(struct tree *tree, const struct reduce_message *message);

struct tree_buffer *reducer_take_buffer(struct reducer *reducer);
/* Takes a list. */
void reducer_return_buffers(struct reducer *reducer, struct tree_buffer *buffer);
/* False if the driver has no packet buffer now. A packet that its port refuses counts as sent. */
bool reducer_send(const struct tree *tree, const struct reduce_neighbor *to,
		  const struct slot *slot);
