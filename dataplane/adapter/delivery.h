/* The last step of a packet that has been checked, on either link layer: into its queue pair. */
#pragma once

#include "dataplane/adapter/internal.h"
#include "dataplane/adapter/marked.h"

/* The packets of one burst. A queue pair gets its receive_done() when the next one takes over. */
struct delivery {
	struct adapter_port *end;
	struct qp *current;
};

static inline void delivery_switch_to(struct delivery *delivery, struct qp *qp)
{
	struct qp *previous = delivery->current;

	delivery->current = qp;
	if (previous && previous->ops->receive_done)
		previous->ops->receive_done(previous);
}

/* QP0 is outside all partitions, and QP1 is in every partition of its port. */
static inline bool delivery_admits(const struct qp *qp, uint16_t pkey)
{
	if (likely(qp->number > IB_QPN_GSI))
		return pkeys_match(qp->port->settings.pkeys[qp->pkey_index], pkey);
	return qp->number == IB_QPN_SMI || port_has_pkey(qp->port, pkey);
}

static inline enum drop delivery_hand_to(struct delivery *delivery, struct qp *qp,
					 const struct frame *frame, const struct pkt *pkt)
{
	if (unlikely(!delivery_admits(qp, be16toh(frame->bth->pkey))))
		return DROP_BAD_PKEY;
	if (unlikely(qp != delivery->current))
		delivery_switch_to(delivery, qp);
	if (unlikely(pkt->marks & PKT_BTH_MARKS))
		return marked_receive(qp, frame, pkt);
	return qp->ops->receive(qp, frame);
}
