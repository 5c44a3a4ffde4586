/*
 * The interface's own ARP and neighbour discovery: questions for lookups, and answers where there
 * is no outside to give them. They are Ethernet frames, translated like any of the outside's.
 */
#include <net/if_arp.h>
#include <netinet/icmp6.h>

#include "dataplane/ipoib/arp.h"
#include "dataplane/ipoib/discovery.h"
#include "dataplane/ipoib/internal.h"
#include "dataplane/ipoib/lookup.h"

static const struct mac unknown_mac;
static const struct mac broadcast_mac = { { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } };
/* Only its first bit counts, as the group is taken from the packet. */
static const struct mac group_mac = { { 0x33, 0x33 } };

static void say_arp(struct ipoib *ipoib, uint16_t operation, const struct mac *target,
		    be32_t target_ip)
{
	const struct outside_header header = { .destination = target ? *target : broadcast_mac,
					       .source = ipoib->mac,
					       .type = htobe16(ETHERTYPE_ARP) };
	const struct arp_ethernet arp = {
		.header = { htobe16(ARPHRD_ETHER), htobe16(ETHERTYPE_IP), sizeof(struct mac),
			    sizeof(be32_t), htobe16(operation) },
		.sender = ipoib->mac,
		.sender_ip = ipoib->config.ipv4.s_addr,
		.target = target ? *target : unknown_mac,
		.target_ip = target_ip,
	};

	sender_add_own(ipoib, &header, &arp, sizeof(arp));
}

/* The checksum is left to the translation. */
static void say_discovery(struct ipoib *ipoib, struct mac to, struct neighbor_message *message)
{
	const struct outside_header header = {
		.offload = { .flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
			     .csum_start = ETH_HLEN + sizeof(message->ip),
			     .csum_offset = offsetof(struct icmp6_hdr, icmp6_cksum) },
		.destination = to,
		.source = ipoib->mac,
		.type = htobe16(ETHERTYPE_IPV6),
	};

	message->ip.version_class_flow = htobe32(IPV6_VERSION);
	message->ip.payload_length = htobe16(sizeof(*message) - sizeof(message->ip));
	message->ip.next_header = IPPROTO_ICMPV6;
	message->ip.hop_limit = DISCOVERY_HOP_LIMIT;
	message->option_units = 1;
	message->mac = ipoib->mac;
	sender_add_own(ipoib, &header, message, sizeof(*message));
}

static void solicit(struct ipoib *ipoib, const struct in6_addr *target)
{
	const struct ipoib_config *config = &ipoib->config;
	bool is_local = IN6_IS_ADDR_LINKLOCAL(target) || IN6_IS_ADDR_UNSPECIFIED(&config->ipv6);
	struct neighbor_message message = {
		.ip = { .source = is_local ? config->link_local : config->ipv6,
			.destination = ipoib_solicited_node(target) },
		.type = ND_NEIGHBOR_SOLICIT,
		.target = *target,
		.option_type = ND_OPT_SOURCE_LINKADDR,
	};

	say_discovery(ipoib, group_mac, &message);
}

void speaker_ask(struct ipoib *ipoib, const struct in6_addr *ip)
{
	if (IN6_IS_ADDR_V4MAPPED(ip))
		say_arp(ipoib, ARPOP_REQUEST, NULL, ip->s6_addr32[3]);
	else
		solicit(ipoib, ip);
}

static bool answers_for(const struct ipoib *ipoib, struct in6_addr ip)
{
	return !ipoib->ops->deliver && ipoib_has_address(ipoib, &ip);
}

static void hear_arp(struct ipoib *ipoib, const struct arp_ethernet *arp)
{
	struct in6_addr sender_ip = ip_map_ipv4(arp->sender_ip);

	lookups_hear(ipoib, &sender_ip, arp->sender);
	if (arp->header.operation == htobe16(ARPOP_REQUEST) &&
	    answers_for(ipoib, ip_map_ipv4(arp->target_ip)))
		say_arp(ipoib, ARPOP_REPLY, &arp->sender, arp->sender_ip);
}

/* A node that probes for a duplicate has no address yet, so all nodes are told. */
static void advertise(struct ipoib *ipoib, struct mac asker, const struct neighbor_message *asked)
{
	struct in6_addr source = asked->ip.source;
	bool is_probe = IN6_IS_ADDR_UNSPECIFIED(&source);
	struct neighbor_message message = {
		.ip = { .source = asked->target,
			.destination = is_probe ? IPOIB_ALL_NODES : source },
		.type = ND_NEIGHBOR_ADVERT,
		.flags = ND_NA_FLAG_OVERRIDE | (is_probe ? 0 : ND_NA_FLAG_SOLICITED),
		.target = asked->target,
		.option_type = ND_OPT_TARGET_LINKADDR,
	};

	say_discovery(ipoib, is_probe ? group_mac : asker, &message);
}

static void hear_discovery(struct ipoib *ipoib, struct mac sender,
			   const struct neighbor_message *message, size_t size)
{
	if (size < offsetof(struct neighbor_message, option_type) ||
	    message->ip.next_header != IPPROTO_ICMPV6 ||
	    message->ip.hop_limit != DISCOVERY_HOP_LIMIT || message->code)
		return;

	struct in6_addr target = message->target;

	if (IN6_IS_ADDR_V4MAPPED(&target))
		return;
	if (message->type == ND_NEIGHBOR_ADVERT)
		lookups_hear(ipoib, &target, sender);
	else if (message->type == ND_NEIGHBOR_SOLICIT && answers_for(ipoib, target))
		advertise(ipoib, sender, message);
}

void speaker_hear(struct ipoib *ipoib, const struct outside_header *header, const void *bytes,
		  size_t size)
{
	if (header->type == htobe16(ETHERTYPE_ARP))
		hear_arp(ipoib, bytes);
	else
		hear_discovery(ipoib, header->source, bytes, size);
}
