/*
 * The interface on an Ethernet port, where frames need no translation. The fabric routes, so it
 * carries no broadcast. The port answers ARP and neighbour discovery as its switch's proxy would.
 */
#include <net/if_arp.h>

#include "dataplane/ethernet/port.h"
#include "dataplane/ipoib/arp.h"
#include "dataplane/ipoib/discovery.h"
#include "dataplane/ipoib/internal.h"

static const struct ethernet_setup *setup_of(const struct ipoib *ipoib)
{
	return &ipoib->ud.qp.port->ethernet->setup;
}

unsigned plain_mtu(const struct ipoib *ipoib)
{
	return ipoib->ud.qp.port->link.mtu + ETHERNET_MTU_ALLOWANCE;
}

static struct outside_header header_from_peer(const struct ipoib *ipoib, be16_t type)
{
	return (struct outside_header){ .destination = ipoib->mac,
					.source = setup_of(ipoib)->peer_mac,
					.type = type };
}

/* A host that is made on first use is only woken by the first question, as it is not there yet. */
static bool answers_for(struct ipoib *ipoib, struct in6_addr ip)
{
	uint16_t station = ethernet_port_find(ipoib->ud.qp.port, ip);

	if (station == NO_STATION || station == setup_of(ipoib)->station)
		return false;
	if (!ipoib->config.seeks)
		return true;
	ipoib->config.seeks(ipoib->config.seeks_context, &ip);
	if (!ipoib->sought)
		ipoib->sought = g_hash_table_new(NULL, NULL);
	return !g_hash_table_add(ipoib->sought, GUINT_TO_POINTER(station));
}

static void answer(struct ipoib *ipoib, uint16_t type, void *bytes, size_t size)
{
	struct outside_header header = header_from_peer(ipoib, htobe16(type));
	const struct iovec pieces[] = { { &header, sizeof(header) }, { bytes, size } };

	ipoib->coalescer.deliver(&ipoib->coalescer, pieces, G_N_ELEMENTS(pieces));
}

static enum ipoib_counter accept_arp(struct ipoib *ipoib, const uint8_t *bytes, size_t size)
{
	const struct arp_ethernet *asked = arp_parse_ethernet(bytes, size);

	if (!asked)
		return IPOIB_DROP_BAD_FRAME;

	struct arp_ethernet reply = { asked->header, setup_of(ipoib)->peer_mac, asked->target_ip,
				      asked->sender, asked->sender_ip };

	reply.header.operation = htobe16(ARPOP_REPLY);
	if (asked->header.operation == htobe16(ARPOP_REQUEST) &&
	    answers_for(ipoib, ip_map_ipv4(asked->target_ip)))
		answer(ipoib, ETHERTYPE_ARP, &reply, sizeof(reply));
	return IPOIB_NO_DROP;
}

static void accept_discovery(struct ipoib *ipoib, const struct inet_packet *packet)
{
	const struct neighbor_message *asked = (const struct neighbor_message *)packet->bytes;

	if (!discovery_is_question(asked, packet->size) || !answers_for(ipoib, asked->target))
		return;

	struct neighbor_message reply = discovery_answer(asked, setup_of(ipoib)->peer_mac);

	answer(ipoib, ETHERTYPE_IPV6, &reply, sizeof(reply));
}

static enum ipoib_counter start_packet(struct ipoib *ipoib, const struct outside_header *header,
				       const struct inet_packet *packet, size_t size)
{
	struct sender *sender = &ipoib->sender;
	enum ipoib_counter drop = segmenter_init(&sender->segmenter, packet, header->offload);
	struct ip_flow flow;

	if (unlikely(drop))
		return drop;
	if (unlikely(segmenter_next_size(&sender->segmenter) > ipoib->mtu))
		return IPOIB_DROP_TOO_LONG;
	ethernet_read_flow(&flow, header->destination.bytes, ETH_HLEN + size);
	sender->to.lid = ethernet_port_find(ipoib->ud.qp.port, flow.destination);
	sender->to.sl = flow.traffic_class >> IP_PRIORITY_SHIFT;
	sender->is_busy = true;
	return IPOIB_NO_DROP;
}

enum ipoib_counter plain_accept(struct ipoib *ipoib, const struct outside_header *header,
				size_t size)
{
	const uint8_t *bytes = (const uint8_t *)(header + 1);
	bool is_ipv6 = header->type == htobe16(ETHERTYPE_IPV6);
	struct inet_packet packet;

	if (header->type == htobe16(ETHERTYPE_ARP))
		return accept_arp(ipoib, bytes, size);
	if (unlikely(!is_ipv6 && header->type != htobe16(ETHERTYPE_IP)))
		return IPOIB_DROP_NOT_IP;
	if (unlikely(!inet_parse(&packet, is_ipv6, bytes, size)))
		return IPOIB_DROP_BAD_FRAME;
	if (unlikely(discovery_is_message(&packet))) {
		accept_discovery(ipoib, &packet);
		return IPOIB_NO_DROP;
	}
	if (unlikely(mac_is_multicast(header->destination)))
		return IPOIB_DROP_NOT_UNICAST;
	return start_packet(ipoib, header, &packet, size);
}

bool plain_send_packet(struct ipoib *ipoib)
{
	struct sender *sender = &ipoib->sender;

	while (sender->is_busy) {
		unsigned size = ETH_HLEN + segmenter_next_size(&sender->segmenter);
		struct pkt pkt = { .size = (uint16_t)MAX(size, ETH_ZLEN),
				   .dlid = sender->to.lid,
				   .sl = sender->to.sl };

		if (!qp_send_begin(&ipoib->ud.qp, &pkt))
			return false;
		((struct ethernet_header *)pkt.bytes)->type = sender->segmenter.type;
		sender->is_busy = segmenter_write(&sender->segmenter, pkt.bytes + ETH_HLEN);
		memset(pkt.bytes + size, 0, pkt.size - size);
		qp_send_commit(&ipoib->ud.qp, &pkt);
		ipoib->counters[IPOIB_XMIT_PACKETS]++;
		ipoib->counters[IPOIB_XMIT_BYTES] += size - ETH_HLEN;
	}
	return true;
}

void plain_receive(struct qp *qp, const struct pkt *pkt)
{
	struct ipoib *ipoib = ipoib_of_qp(qp);
	be16_t type = ((const struct ethernet_header *)pkt->bytes)->type;
	const struct outside_header header = header_from_peer(ipoib, type);
	struct inet_packet packet;

	ipoib->counters[IPOIB_RCV_PACKETS]++;
	if (unlikely(!inet_parse(&packet, type == htobe16(ETHERTYPE_IPV6), pkt->bytes + ETH_HLEN,
				 pkt->size - ETH_HLEN))) {
		ipoib->counters[IPOIB_DROP_BAD_PACKET]++;
		return;
	}
	ipoib->counters[IPOIB_RCV_BYTES] += packet.size;
	coalescer_add(&ipoib->coalescer, &header, &packet);
}
