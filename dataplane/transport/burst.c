#include "dataplane/transport/burst.h"

#include "dataplane/ethernet/roce.h"

static struct pkt describe(const struct ud_address *to, struct packet_kind kind)
{
	return (struct pkt){ .size = (uint16_t)packet_size(to, kind),
			     .dlid = to->lid,
			     .sl = to->sl };
}

static uint8_t *write_headers(struct queue_pair *pair, const struct pkt *pkt,
			      const struct ud_address *to, struct packet_kind kind, uint32_t psn)
{
	const struct port *port = pair->qp.port;
	const struct ud_source from = {
		.lid = qp_source_lid(&pair->qp, to->path_bits),
		.pkey = pkt->pkey,
		.vl = pkt->vl,
		.qpn = pair->qp.number,
		.psn = psn,
		.gid = roce_source_gid(port, to),
	};

	count_one(pair, TRANSPORT_SENT_PACKETS);
	count_by(pair, TRANSPORT_SENT_BYTES, kind.payload_size);
	if (unlikely(pkt_is_hollow(pkt)))
		return packet_write_headers(pkt->bytes, &from, to, kind);
	return packet_write(pkt->bytes, &from, to, kind);
}

static bool sends_hollow(const struct queue_pair *pair)
{
	return unlikely(pair->qp.takes_hollow) && pair->qp.port->node->driver->hollow_size;
}

/* Datagrams may be multicast, and a short payload may be inline data, which is real. */
static bool may_be_hollow(const struct queue_pair *pair, const struct ud_address *to,
			  struct packet_kind kind)
{
	return pair->setup.type != IBV_QPT_UD && (!to->global || to->is_roce) &&
	       kind.payload_size > MAX(pair->setup.max_inline, ATOMIC_SIZE);
}

FLATTEN uint8_t *burst_add(struct queue_pair *pair, struct qp_burst *burst,
			   const struct ud_address *to, struct packet_kind kind, uint32_t psn,
			   uint8_t marks)
{
	struct pkt pkt = describe(to, kind);

	pkt.marks = marks;
	if (sends_hollow(pair) && may_be_hollow(pair, to, kind))
		pkt.marks |= PKT_HOLLOW;
	if (burst->count == QP_BURST_MAX || !qp_burst_add(&pair->qp, burst, &pkt))
		return NULL;
	return write_headers(pair, &pkt, to, kind, psn);
}

bool burst_send(struct queue_pair *pair, struct qp_burst *burst, uint32_t *failed_psn)
{
	struct dma *dma = &transport_of(pair)->outgoing;
	struct memory *memory = pair->setup.pd->memory;
	bool is_whole = sends_hollow(pair) ? dma_gather_hollow(dma, memory, burst->pkts)
					   : dma_gather(dma, memory);

	qp_burst_commit(&pair->qp, burst, is_whole ? burst->count : dma->failure.index);
	*failed_psn = dma->failure.psn;
	return is_whole;
}

/* It leaves with the completion, so a program that then quits does not strand its peer. */
FLATTEN bool burst_acknowledge(struct queue_pair *pair, uint32_t psn, struct ib_aeth aeth)
{
	const struct packet_kind kind = { .opcode = IB_RC | IB_ACK };
	struct pkt pkt = describe(&pair->peer, kind);

	/* ACKs keep their order, unless there may be responses for them to wait behind. */
	pkt.marks = (pair->responder.replies ? pair->route_mark : 0) |
		    (pair->responder.owes_becn ? PKT_BECN : 0);
	if (!qp_send_begin_urgent(&pair->qp, &pkt))
		return false;
	pair->responder.owes_becn = false;
	*(struct ib_aeth *)write_headers(pair, &pkt, &pair->peer, kind, psn) = aeth;
	qp_send_commit(&pair->qp, &pkt);
	return true;
}
