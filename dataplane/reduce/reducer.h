/*
 * A switch's part in reduction: a table of trees, which only management packets fill. It takes each
 * packet in whole and sends new ones, so no buffer of a link waits for another on its account.
 */
#pragma once

#include "dataplane/node/node.h"
#include "dataplane/wire/frame.h"
#include "dataplane/wire/reduce.h"

struct reducer;

struct reducer *reducer_create(struct node *node);
/* These three take NULL for a switch that has never had a tree. */
void reducer_destroy(struct reducer *reducer);
enum drop reducer_receive(struct reducer *reducer, const struct port *input,
			  const struct frame *frame);

struct reducer_usage {
	unsigned trees;
	unsigned buffers; /* the most that have been in use at once, each for one chunk */
};

struct reducer_usage reducer_usage(const struct reducer *reducer);

/* One block of an entry. Each is false if a number is out of range. */
bool reducer_set(struct reducer *reducer, unsigned entry, unsigned block,
		 const struct reduce_tree_block *set);
bool reducer_get(const struct reducer *reducer, unsigned entry, unsigned block,
		 struct reduce_tree_block *answer);
