/* A program's queue pairs and shared receive queues: its rings, in front of the transport. */
#pragma once

#include "dataplane/transport/queue_pair.h"
#include "vm/verbs/device/uverbs/cq.h"
#include "vm/verbs/device/uverbs/domain.h"

struct uverbs_srq {
	struct uverbs_object object;
	struct srq srq;
	struct ring ring;
};

struct uverbs_qp {
	struct uverbs_object object;
	struct queue_pair pair;
	struct uverbs_cq *send_cq, *receive_cq;
	struct ring sends, receives; /* the second is not open with an SRQ */
	uint32_t sends_given;	     /* to the transport, and not yet freed */
	bool has_failed;	     /* and so must hear of receives, to flush them */
	GArray *groups;		     /* of union ib_gid; NULL until it is first attached */
};

/* work.c: from the provider's work queue elements to the transport's requests, and back. */
extern const struct queue_pair_ops uverbs_qp_ops;
extern const struct srq_ops uverbs_srq_ops;

static inline size_t uverbs_receive_size(unsigned max_sges)
{
	return sizeof(struct rxe_recv_wqe) + max_sges * sizeof(struct rxe_sge);
}

static inline bool uverbs_qp_takes_sends(const struct uverbs_qp *qp)
{
	return qp->pair.state >= IBV_QPS_RTS;
}

/* doorbell.c: tells the shim, after a queue pair is made or modified. */
void uverbs_qp_show_readiness(const struct uverbs_qp *qp);

void uverbs_qp_set_failed(struct uverbs_qp *qp, bool has_failed);
/* Discards what has been posted, and the completions that are unread. */
void uverbs_qp_empty(struct uverbs_qp *qp);
