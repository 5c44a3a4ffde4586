/* The unreliable datagram service. Embed a ud_qp in the client that uses it. */
#pragma once

#include "dataplane/adapter/qp.h"
#include "dataplane/wire/datagram.h"

struct ud_qp {
	struct qp qp;
	uint32_t qkey;
	uint32_t psn;
	struct pkt building;
};

/* What a client's qp_ops.receive() must ask first: is this a datagram with our Q_Key? */
static inline enum drop ud_check(const struct ud_qp *ud, const struct frame *frame)
{
	if (unlikely((frame->bth->opcode & IB_SERVICE_MASK) != IB_UD))
		return DROP_BAD_OPCODE;
	if (unlikely(be32toh(datagram_deth(frame)->qkey) != ud->qkey) &&
	    ud->qp.number != IB_QPN_SMI)
		return DROP_BAD_QKEY;
	return DROP_NONE;
}

/*
 * Returns where to write `size` bytes of payload, before ud_send_commit(). NULL means not now:
 * qp_ops.send() is called when it is worth asking again. Nothing is queued, and nothing lost.
 */
uint8_t *ud_send_begin(struct ud_qp *ud, const struct ud_address *to, unsigned size);

static inline void ud_send_commit(struct ud_qp *ud)
{
	qp_send_commit(&ud->qp, &ud->building);
}
