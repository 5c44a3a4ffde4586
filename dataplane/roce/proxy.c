/*
 * Neighbour discovery on behalf of GIDs. Given an adapter's GID by hand, the outside solicits it as
 * an IPv6 address, which no interface has. We answer if the administrator has a path to it.
 */
#include <netinet/icmp6.h>

#include "dataplane/ipoib/discovery.h"
#include "dataplane/roce/internal.h"

struct neighbor_frame {
	struct ethernet_header link;
	struct neighbor_message message;
} WIRE;

/* A probe for a duplicate has no source, and is left alone: the outside may take its port's GID. */
static bool is_solicitation(const struct neighbor_frame *frame, size_t size)
{
	if (size < offsetof(struct neighbor_frame, message.option_type))
		return false;

	const struct in6_addr source = frame->message.ip.source;

	return frame->link.type == htobe16(ETHERTYPE_IPV6) &&
	       frame->message.ip.next_header == IPPROTO_ICMPV6 &&
	       frame->message.type == ND_NEIGHBOR_SOLICIT && !IN6_IS_ADDR_UNSPECIFIED(&source);
}

static be16_t checksum_of(const struct neighbor_message *message)
{
	const struct inet_packet packet = { .bytes = (const uint8_t *)message,
					    .size = sizeof(*message),
					    .transport = sizeof(message->ip),
					    .protocol = IPPROTO_ICMPV6,
					    .is_ipv6 = true };

	return checksum_finish(
		inet_pseudo_sum(&packet) +
		checksum_sum(packet.bytes + packet.transport, packet.size - packet.transport));
}

static void advertise(struct roce *roce, const struct neighbor_frame *asked, struct mac mac)
{
	const uint16_t payload_size = sizeof(asked->message) - sizeof(asked->message.ip);
	struct neighbor_frame answer = {
		.link = { asked->link.source, mac, htobe16(ETHERTYPE_IPV6) },
		.message = {
			.ip = {
				.version_class_flow = htobe32(IPV6_VERSION),
				.payload_length = htobe16(payload_size),
				.next_header = IPPROTO_ICMPV6,
				.hop_limit = DISCOVERY_HOP_LIMIT,
				.source = asked->message.target,
				.destination = asked->message.ip.source,
			},
			.type = ND_NEIGHBOR_ADVERT,
			.flags = ND_NA_FLAG_SOLICITED,
			.target = asked->message.target,
			.option_type = ND_OPT_TARGET_LINKADDR,
			.option_units = 1,
			.mac = mac,
		},
	};

	answer.message.checksum = checksum_of(&answer.message);
	delivery_add(roce, (const uint8_t *)&answer, sizeof(answer));
}

bool proxy_answer(struct roce *roce)
{
	const struct neighbor_frame *asked = (const struct neighbor_frame *)roce->sender.frame;

	if (!is_solicitation(asked, roce->sender.size) ||
	    !roce_may_be_gid(roce, asked->message.target))
		return false;

	union ib_gid gid = gid_of_ip(asked->message.target);
	struct mac mac = ipoib_mac_for_guid(be64toh(gid.guid));

	if (peers_path(roce, &gid))
		advertise(roce, asked, mac);
	/* The outside checks on a neighbour by unicast, to a MAC that IPoIB may not know. */
	return mac_to_number(asked->link.destination) == mac_to_number(mac) &&
	       !ipoib_resolve(roce->ipoib, mac);
}
