/* What a member's two files share: member.c talks to the manager, and chunks.c to the tree. */
#pragma once

#include "dataplane/reduce/member.h"

static inline struct node *member_node(const struct reduce_member *member)
{
	return member->ud.qp.port->node;
}

static inline bool member_has_tree(const struct reduce_member *member)
{
	return !member->failure &&
	       (member->record.state == REDUCE_READY || member->record.state == REDUCE_DRAINING);
}

void member_begin(struct reduce_member *member);
void member_finish(struct reduce_member *member);
void member_fail(struct reduce_member *member, enum reduce_failure failure);
/* Fails a member that can expect nothing more of a draining tree. */
void member_check_limit(struct reduce_member *member);

extern const struct qp_ops chunks_qp_ops;

/* On a new tree, which begins with chunk `first`. False if that is not among those it has kept. */
bool chunks_resume(struct reduce_member *member, uint32_t first);
void chunks_time_out(struct timer *timer);
