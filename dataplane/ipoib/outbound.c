/* From an Ethernet frame, which may be anything at all, to a packet and its destination. */
#include <net/if_arp.h>
#include <netinet/icmp6.h>

#include "dataplane/ipoib/arp.h"
#include "dataplane/ipoib/discovery.h"
#include "dataplane/ipoib/internal.h"

static enum ipoib_counter start_or_hold(struct sender *sender, struct destination *destination)
{
	if (unlikely(!destination->is_usable))
		return destination_hold(destination, &sender->segmenter);
	sender->to = destination->address;
	sender->is_busy = true;
	return IPOIB_NO_DROP;
}

static enum ipoib_counter send_unicast(struct ipoib *ipoib, struct mac mac)
{
	struct destination *destination = neighbors_destination(ipoib, mac);

	if (unlikely(!destination))
		return IPOIB_DROP_UNKNOWN_MAC;

	enum ipoib_counter drop = start_or_hold(&ipoib->sender, destination);

	neighbors_ask(destination);
	return drop;
}

static enum ipoib_counter send_multicast(struct ipoib *ipoib, struct in6_addr group)
{
	struct destination *destination = groups_destination(ipoib, &group);
	enum ipoib_counter drop = start_or_hold(&ipoib->sender, destination);

	groups_ask(destination);
	return drop;
}

/* A multicast MAC has too few of its group's bits, so the group is taken from `packet`. */
static enum ipoib_counter route(struct ipoib *ipoib, struct mac mac,
				const struct inet_packet *packet)
{
	if (unlikely(segmenter_next_size(&ipoib->sender.segmenter) > ipoib->mtu))
		return IPOIB_DROP_TOO_LONG;
	if (likely(!mac_is_multicast(mac)))
		return send_unicast(ipoib, mac);
	if (mac_to_number(mac) == MAC_BROADCAST_NUMBER)
		return send_multicast(ipoib, ip_map_ipv4(htobe32(INADDR_BROADCAST)));
	if (!packet)
		return IPOIB_DROP_UNKNOWN_MAC;

	struct in6_addr group = inet_destination(packet);

	return inet_is_multicast(&group) ? send_multicast(ipoib, group) : IPOIB_DROP_UNKNOWN_MAC;
}

static void use_translated(struct sender *sender, uint16_t type, unsigned size)
{
	sender->segmenter = (struct segmenter){ .bytes = sender->translated,
						.size = size,
						.type = htobe16(type) };
}

static void seek(const struct ipoib *ipoib, struct in6_addr ip)
{
	if (ipoib->config.seeks)
		ipoib->config.seeks(ipoib->config.seeks_context, &ip);
}

static enum ipoib_counter accept_arp(struct ipoib *ipoib, const struct outside_header *header,
				     size_t size)
{
	const struct arp_ethernet *arp = arp_parse_ethernet((const uint8_t *)(header + 1), size);

	if (!arp)
		return IPOIB_DROP_BAD_FRAME;
	if (arp->header.operation == htobe16(ARPOP_REQUEST))
		seek(ipoib, ip_map_ipv4(arp->target_ip));
	*(struct arp_ipoib *)ipoib->sender.translated =
		arp_to_ipoib(arp, &ipoib->address, ipoib_resolve(ipoib, arp->target));
	use_translated(&ipoib->sender, ETHERTYPE_ARP, sizeof(struct arp_ipoib));
	return route(ipoib, header->destination, NULL);
}

/* A MAC that is no neighbour's belongs to the outside, and is reached through us. */
static struct ipoib_address address_of(void *context, struct mac mac)
{
	const struct ipoib *ipoib = context;
	const struct ipoib_address *address = ipoib_resolve(ipoib, mac);

	return address ? *address : ipoib->address;
}

static bool translate_discovery(struct ipoib *ipoib, const struct inet_packet *packet)
{
	struct sender *sender = &ipoib->sender;
	const struct discovery_map map = { .context = ipoib, .address_of = address_of };
	unsigned size = discovery_to_ipoib(sender->translated, sizeof(sender->translated), packet,
					   sender->segmenter.checksum_place, &map);
	const struct neighbor_message *message = (const void *)sender->translated;

	if (size >= offsetof(struct neighbor_message, option_type) &&
	    message->type == ND_NEIGHBOR_SOLICIT)
		seek(ipoib, message->target);
	use_translated(sender, ETHERTYPE_IPV6, size);
	return size;
}

/*
 * A report on groups that stay on the link is only for Ethernet's snooping switches. Here the join
 * does its work, and the packet would be dropped for lack of a listener.
 */
static bool absorb_report(struct ipoib *ipoib, const struct inet_packet *packet)
{
	struct report_tally tally = listeners_snoop(&ipoib->listeners, packet);

	ipoib->counters[IPOIB_REPORTS_IGNORED] += tally.ignored;
	return tally.groups && tally.on_link == tally.groups;
}

static enum ipoib_counter accept_ip(struct ipoib *ipoib, const struct outside_header *header,
				    size_t size)
{
	bool is_ipv6 = header->type == htobe16(ETHERTYPE_IPV6);
	struct inet_packet packet;

	if (unlikely(!inet_parse(&packet, is_ipv6, (const uint8_t *)(header + 1), size)))
		return IPOIB_DROP_BAD_FRAME;

	enum ipoib_counter drop =
		segmenter_init(&ipoib->sender.segmenter, &packet, header->offload);

	if (unlikely(drop))
		return drop;
	if (unlikely(mac_is_multicast(header->destination)) && absorb_report(ipoib, &packet))
		return IPOIB_NO_DROP;
	if (unlikely(discovery_is_message(&packet)) && !translate_discovery(ipoib, &packet))
		return IPOIB_DROP_BAD_FRAME;
	return route(ipoib, header->destination, &packet);
}

enum ipoib_counter outbound_accept(struct ipoib *ipoib, const uint8_t *frame, size_t size)
{
	const struct outside_header *header = (const struct outside_header *)frame;

	if (unlikely(size < sizeof(*header)))
		return IPOIB_DROP_BAD_FRAME;
	if (ipoib_is_plain(ipoib))
		return plain_accept(ipoib, header, size - sizeof(*header));
	switch (be16toh(header->type)) {
	case ETHERTYPE_IP:
	case ETHERTYPE_IPV6:
		return accept_ip(ipoib, header, size - sizeof(*header));
	case ETHERTYPE_ARP:
		return accept_arp(ipoib, header, size - sizeof(*header));
	default:
		return IPOIB_DROP_NOT_IP;
	}
}
