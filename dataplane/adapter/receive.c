/* From the port to the queue pair that a packet is for. */
#include "dataplane/adapter/delivery.h"
#include "dataplane/agent/agent.h"
#include "dataplane/ethernet/roce.h"
#include "dataplane/node/arrival.h"
#include "dataplane/node/hollow.h"
#include "dataplane/wire/cm.h"
#include "dataplane/wire/datagram.h"

/* Its bytes last only for this call, so the queue pair is done with them at once. */
static G_GNUC_NO_INLINE enum drop deliver_filled(struct delivery *delivery, struct qp *qp,
						 const struct pkt *pkt)
{
	uint8_t whole[IB_PACKET_MAX];
	struct pkt filled = *pkt;
	struct frame frame;

	filled.bytes = whole;
	filled.marks &= ~PKT_HOLLOW;
	hollow_fill(whole, pkt);
	frame_parse(&frame, whole, pkt->size);

	enum drop drop = delivery_hand_to(delivery, qp, &frame, &filled);

	delivery_switch_to(delivery, NULL);
	return drop;
}

static bool is_own(const struct qp *qp, const struct frame *frame)
{
	return port_has_lid(qp->port, be16toh(frame->lrh->slid)) &&
	       deth_source_qpn(datagram_deth(frame)) == qp->number;
}

static enum drop deliver_multicast(struct delivery *delivery, const struct frame *frame,
				   const struct pkt *pkt)
{
	const GArray *attachments = delivery->end->attachments;
	enum drop drop = DROP_NO_QP;

	if (!frame->grh || bth_qpn(frame->bth) != IB_QPN_MULTICAST ||
	    (frame->bth->opcode & IB_SERVICE_MASK) != IB_UD)
		return DROP_BAD_HEADER;
	for (unsigned i = 0; i < attachments->len; i++) {
		struct attachment member = g_array_index(attachments, struct attachment, i);

		if (!gids_equal(&member.mgid, &frame->grh->dgid))
			continue;

		bool skip = !member.qp->hears_own_multicast && is_own(member.qp, frame);
		enum drop outcome =
			skip ? DROP_NONE : delivery_hand_to(delivery, member.qp, frame, pkt);

		/* It counts as dropped only if nobody took it. */
		if (drop)
			drop = outcome;
	}
	return drop;
}

static enum drop deliver(struct delivery *delivery, const struct pkt *pkt)
{
	const struct port *port = delivery->end->port;
	struct frame frame;
	enum drop drop = arrival_check(&frame, pkt);

	if (unlikely(drop))
		return drop;
	if (unlikely(frame.payload_size > port->link.mtu))
		return DROP_BAD_LENGTH;
	if (unlikely(!port_has_lid(port, pkt->dlid))) {
		if (lid_is_multicast(pkt->dlid))
			return deliver_multicast(delivery, &frame, pkt);
		if (pkt->dlid != IB_LID_PERMISSIVE || pkt->vl != IB_VL_MANAGEMENT)
			return DROP_WRONG_LID;
	}

	struct qp *qp = delivery->current;

	if (unlikely(!qp || qp->number != bth_qpn(frame.bth)))
		qp = qp_find(delivery->end, bth_qpn(frame.bth));
	if (unlikely(delivery->end->outside) && (!qp || cm_is_message(&frame)))
		qp = delivery->end->outside;
	if (unlikely(!qp))
		return DROP_NO_QP;
	if (unlikely(pkt_is_hollow(pkt) && !qp->takes_hollow))
		return deliver_filled(delivery, qp, pkt);
	return delivery_hand_to(delivery, qp, &frame, pkt);
}

static void note_drop(struct port *port, const struct pkt *pkt, enum drop drop)
{
	port_count_drop(port, pkt, 1, drop);
	agent_report_drop(adapter_of(port->node)->agent, port, pkt, drop);
}

void receive_deliver(struct adapter_port *end, const struct pkt *pkts, unsigned count)
{
	enum {
		PREFETCH_AHEAD = 8
	};
	struct delivery delivery = { .end = end };

	if (port_is_ethernet(end->port)) {
		roce_deliver(end, pkts, count);
		return;
	}
	for (unsigned i = 0; i < count; i++) {
		/* The bytes were last touched by the sender, perhaps on another core. */
		if (i + PREFETCH_AHEAD < count) {
			__builtin_prefetch(pkts[i + PREFETCH_AHEAD].bytes);
			__builtin_prefetch(pkts[i + PREFETCH_AHEAD].bytes + CACHE_LINE);
		}

		enum drop drop = deliver(&delivery, &pkts[i]);

		if (unlikely(drop))
			note_drop(end->port, &pkts[i], drop);
	}
	delivery_switch_to(&delivery, NULL);
	node_release(end->port->node, pkts, count);
}
