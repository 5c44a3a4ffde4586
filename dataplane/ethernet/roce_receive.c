/* From a frame to the queue pair that it is for, or to the port's IP interface. */
#include "dataplane/adapter/delivery.h"
#include "dataplane/ethernet/dcqcn.h"
#include "dataplane/ethernet/roce.h"
#include "dataplane/node/hollow.h"
#include "dataplane/wire/cm.h"
#include "dataplane/wire/gid_ip.h"
#include "dataplane/wire/rocev2.h"

enum {
	BATCH_MAX = 64,
	/* What a completion's SL says of a datagram. */
	SL_IPV6 = 1,
	SL_IPV4 = 2,
	SL_UDP = 8,
};

/* What a queue pair is shown of a frame's IP header. It lasts until receive_done(). */
struct stand_in {
	struct ib_lrh lrh;
	struct ib_grh grh;
};

/* An IPv6 header is a GRH. One of IPv4 takes up the end of one, after zeroes. */
static const struct ib_grh *stand_in_for_grh(struct ib_grh *grh, const uint8_t *ip, bool is_ipv4)
{
	if (!is_ipv4)
		return (const struct ib_grh *)ip;
	memset(grh, 0, sizeof(*grh));
	memcpy((struct ipv4_header *)(grh + 1) - 1, ip, sizeof(struct ipv4_header));
	return grh;
}

uint8_t roce_datagram_sl(const struct ib_grh *grh)
{
	return SL_UDP | (*(const uint8_t *)grh ? SL_IPV6 : SL_IPV4);
}

static void stand_in_for_route(struct stand_in *headers, struct rocev2_packet *packet,
			       const struct port *port, const struct pkt *pkt)
{
	const struct rocev2_route *route = &packet->route;

	headers->lrh = (struct ib_lrh){
		.sl_lnh = (uint8_t)(route->traffic_class >> IP_PRIORITY_SHIFT << 4),
		.dlid = htobe16(port->settings.lid),
		.slid = htobe16(ethernet_port_find(port, route->addresses.source)),
	};
	packet->frame.lrh = &headers->lrh;
	if ((packet->frame.bth->opcode & IB_SERVICE_MASK) == IB_UD)
		packet->frame.grh = stand_in_for_grh(&headers->grh, pkt->bytes + ETH_HLEN,
						     rocev2_is_ipv4(&route->addresses));
}

static enum drop deliver_to_interface(struct delivery *delivery, const struct pkt *pkt)
{
	struct qp *interface = delivery->end->port->ethernet->interface;

	if (!interface)
		return DROP_NO_QP;
	if (interface != delivery->current)
		delivery_switch_to(delivery, interface);
	interface->ops->receive_frame(interface, pkt);
	return DROP_NONE;
}

static bool is_cnp(const struct frame *frame)
{
	return frame->bth && frame->bth->opcode == ROCEV2_CNP;
}

static enum drop take_cnp(struct qp *qp)
{
	qp->port->counters.rcv_becn++;
	if (qp->port->ethernet->setup.rules.has_dcqcn)
		dcqcn_slow_down(qp);
	return DROP_NONE;
}

/* To a queue pair, congestion that IP has experienced is a FECN. */
static enum drop deliver_packet(struct delivery *delivery, struct qp *qp,
				const struct rocev2_packet *packet, struct pkt pkt)
{
	if ((packet->route.traffic_class & IP_ECN_MASK) == IP_ECN_CONGESTED)
		pkt.marks |= PKT_FECN;
	return delivery_hand_to(delivery, qp, &packet->frame, &pkt);
}

static enum drop check(const struct port *port, const struct rocev2_packet *packet,
		       enum rocev2_fault fault)
{
	const union ib_gid destination = gid_of_ip(packet->route.addresses.destination);

	if (fault == ROCEV2_BAD_OPCODE)
		return is_cnp(&packet->frame) ? DROP_NONE : DROP_BAD_OPCODE;
	if (fault == ROCEV2_BAD_HEADER)
		return DROP_BAD_HEADER;
	if (fault)
		return fault == ROCEV2_BAD_ICRC ? DROP_BAD_ICRC : DROP_BAD_LENGTH;
	if (packet->frame.payload_size > port->link.mtu)
		return DROP_BAD_LENGTH;
	return port_has_gid(port, &destination) ? DROP_NONE : DROP_WRONG_ADDRESS;
}

/* NULL if it is the interface's. */
static struct qp *find_receiver(const struct adapter_port *end, const struct frame *frame,
				bool is_sound)
{
	struct qp *qp = qp_find(end, bth_qpn(frame->bth));

	if (qp == end->port->ethernet->interface ||
	    (end->outside && is_sound && cm_is_message(frame)))
		return NULL;
	return qp;
}

/* A hollow frame that its receiver must read is left for the caller to fill in. */
static enum drop deliver(struct delivery *delivery, const struct pkt *pkt, struct stand_in *headers,
			 bool *needs_bytes)
{
	const struct adapter_port *end = delivery->end;
	struct rocev2_packet packet = { 0 };
	enum rocev2_fault fault = (pkt_is_hollow(pkt) ? rocev2_parse_headers : rocev2_parse)(
		&packet, pkt->bytes + ETH_HLEN, pkt->size - ETH_HLEN);
	struct qp *qp = packet.frame.bth ? find_receiver(end, &packet.frame, !fault) : NULL;

	*needs_bytes = pkt_is_hollow(pkt) && (qp ? !qp->takes_hollow : end->outside != NULL);
	if (unlikely(*needs_bytes))
		return DROP_NONE;
	if (fault == ROCEV2_OTHER || (end->outside && !qp))
		return deliver_to_interface(delivery, pkt);

	enum drop drop = check(end->port, &packet, fault);

	if (unlikely(drop || !qp || qp->number == IB_QPN_SMI))
		return drop ?: DROP_NO_QP;
	if (unlikely(is_cnp(&packet.frame)))
		return take_cnp(qp);
	stand_in_for_route(headers, &packet, end->port, pkt);
	return deliver_packet(delivery, qp, &packet, *pkt);
}

/* Its bytes last only for this call, so its receiver is done with them at once. */
static G_GNUC_NO_INLINE enum drop deliver_filled(struct delivery *delivery, struct pkt pkt,
						 struct stand_in *headers)
{
	uint8_t whole[IB_PACKET_MAX];
	bool needs_bytes;

	hollow_fill(whole, &pkt);
	pkt.bytes = whole;
	pkt.marks &= (uint8_t)~PKT_HOLLOW;

	enum drop drop = deliver(delivery, &pkt, headers, &needs_bytes);

	delivery_switch_to(delivery, NULL);
	return drop;
}

static void deliver_batch(struct adapter_port *end, const struct pkt *pkts, unsigned count)
{
	struct stand_in headers[BATCH_MAX];
	struct delivery delivery = { .end = end };

	for (unsigned i = 0; i < count; i++) {
		bool needs_bytes;
		enum drop drop = deliver(&delivery, &pkts[i], &headers[i], &needs_bytes);

		if (unlikely(needs_bytes))
			drop = deliver_filled(&delivery, pkts[i], &headers[i]);
		if (unlikely(drop))
			port_count_drop(end->port, &pkts[i], 1, drop);
	}
	delivery_switch_to(&delivery, NULL);
}

void roce_deliver(struct adapter_port *end, const struct pkt *pkts, unsigned count)
{
	for (unsigned done = 0; done < count; done += BATCH_MAX)
		deliver_batch(end, pkts + done, MIN(count - done, BATCH_MAX));
	node_release(end->port->node, pkts, count);
}
