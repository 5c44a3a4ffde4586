/* From a datagram to an Ethernet frame. */
#include "dataplane/ipoib/arp.h"
#include "dataplane/ipoib/discovery.h"
#include "dataplane/ipoib/internal.h"

struct arrival {
	struct ipoib *ipoib;
	const struct frame *frame;
	const uint8_t *bytes; /* after the IPoIB header */
	unsigned size;
	bool neighbors_full;
};

static void deliver(struct coalescer *coalescer, const struct iovec *pieces, unsigned count)
{
	struct ipoib *ipoib = owner_of(coalescer, struct ipoib, coalescer);
	bool taken = ipoib->ops->deliver && ipoib->ops->deliver(ipoib->context, pieces, count);

	ipoib->counters[taken ? IPOIB_RCV_FRAMES : IPOIB_DROP_NOT_TAKEN]++;
}

static struct outside_header make_header(const struct arrival *arrival)
{
	const struct frame *frame = arrival->frame;
	bool is_multicast = frame->grh && bth_qpn(frame->bth) == IB_QPN_MULTICAST;

	return (struct outside_header){
		.destination =
			is_multicast ? ipoib_mac_for_mgid(&frame->grh->dgid) : arrival->ipoib->mac,
		.source = neighbors_sender_of(arrival->ipoib, frame),
		.type = ((const struct ipoib_header *)frame->payload)->type,
	};
}

/* After the sender has been noted, so that the frame comes from its MAC. */
static enum ipoib_counter deliver_translated(const struct arrival *arrival, void *bytes,
					     size_t size)
{
	struct outside_header header = make_header(arrival);
	struct iovec pieces[] = { { &header, sizeof(header) }, { bytes, size } };

	if (arrival->neighbors_full)
		return IPOIB_DROP_NEIGHBORS_FULL;
	speaker_hear(arrival->ipoib, &header, bytes, size);
	if (arrival->ipoib->ops->deliver)
		deliver(&arrival->ipoib->coalescer, pieces, G_N_ELEMENTS(pieces));
	return IPOIB_NO_DROP;
}

static void heard(void *context, const struct ipoib_address *address, bool is_sender)
{
	struct arrival *arrival = context;

	if (!neighbors_learn(arrival->ipoib, address, is_sender ? arrival->frame : NULL))
		arrival->neighbors_full = true;
}

static enum ipoib_counter receive_arp(struct arrival *arrival)
{
	const struct arp_ipoib *arp = arp_parse_ipoib(arrival->bytes, arrival->size);

	if (!arp)
		return IPOIB_DROP_BAD_PACKET;

	struct arp_ethernet translated = arp_to_ethernet(arp);

	heard(arrival, &arp->sender, true);
	return deliver_translated(arrival, &translated, sizeof(translated));
}

static enum ipoib_counter receive_discovery(struct arrival *arrival,
					    const struct inet_packet *packet)
{
	const struct discovery_map map = { .context = arrival, .heard = heard };
	uint8_t translated[IPOIB_MTU_MAX];
	unsigned size = discovery_to_ethernet(translated, sizeof(translated), packet, &map);

	return size ? deliver_translated(arrival, translated, size) : IPOIB_DROP_BAD_PACKET;
}

static enum ipoib_counter receive_ip(struct arrival *arrival, bool is_ipv6)
{
	struct inet_packet packet;

	if (unlikely(!inet_parse(&packet, is_ipv6, arrival->bytes, arrival->size)))
		return IPOIB_DROP_BAD_PACKET;
	if (unlikely(discovery_is_message(&packet)))
		return receive_discovery(arrival, &packet);

	struct outside_header header = make_header(arrival);

	coalescer_add(&arrival->ipoib->coalescer, &header, &packet);
	return IPOIB_NO_DROP;
}

static enum ipoib_counter translate(struct ipoib *ipoib, const struct frame *frame)
{
	if (unlikely(frame->payload_size < IPOIB_HEADER_SIZE))
		return IPOIB_DROP_BAD_PACKET;

	struct arrival arrival = { .ipoib = ipoib,
				   .frame = frame,
				   .bytes = frame->payload + IPOIB_HEADER_SIZE,
				   .size = frame->payload_size - IPOIB_HEADER_SIZE };
	uint16_t type = be16toh(((const struct ipoib_header *)frame->payload)->type);

	if (likely(type == ETHERTYPE_IP || type == ETHERTYPE_IPV6))
		return receive_ip(&arrival, type == ETHERTYPE_IPV6);
	return type == ETHERTYPE_ARP ? receive_arp(&arrival) : IPOIB_DROP_UNKNOWN_TYPE;
}

/* Once the transport has accepted a datagram, a drop is the interface's and not the port's. */
enum drop inbound_receive(struct qp *qp, const struct frame *frame)
{
	struct ipoib *ipoib = ipoib_of_qp(qp);
	enum drop refusal = ud_check(&ipoib->ud, frame);

	if (unlikely(refusal))
		return refusal;

	enum ipoib_counter drop = translate(ipoib, frame);

	ipoib->counters[IPOIB_RCV_PACKETS]++;
	ipoib->counters[IPOIB_RCV_BYTES] += frame->payload_size;
	if (unlikely(drop))
		ipoib->counters[drop]++;
	return DROP_NONE;
}

void inbound_receive_done(struct qp *qp)
{
	coalescer_flush(&ipoib_of_qp(qp)->coalescer);
}

void inbound_init(struct ipoib *ipoib)
{
	ipoib->coalescer.deliver = deliver;
	ipoib->coalescer.joins_nothing = ipoib->config.is_roce;
}
