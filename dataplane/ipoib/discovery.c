#include "dataplane/ipoib/discovery.h"

#include <netinet/icmp6.h>
#include <string.h>

enum {
	OPTION_UNIT = 8
};

struct option_header {
	uint8_t type, units;
} WIRE;

struct ethernet_option {
	struct option_header header;
	struct mac mac;
} WIRE;

struct ipoib_option {
	struct option_header header;
	be16_t reserved;
	struct ipoib_address address;
} WIRE;
static_assert(sizeof(struct ipoib_option) == 24, "RFC 4391, section 9.3");

struct rewrite {
	const struct inet_packet *packet;
	const struct discovery_map *map;
	bool (*translate)(struct rewrite *rewrite, const struct option_header *option);
	uint8_t *to;
	unsigned size, capacity;
};

static unsigned message_type(const struct inet_packet *packet)
{
	return packet->bytes[packet->transport];
}

/* What precedes the options; 0 in other ICMPv6 messages. */
static unsigned fixed_size(unsigned type)
{
	switch (type) {
	case ND_ROUTER_SOLICIT:
		return sizeof(struct nd_router_solicit);
	case ND_ROUTER_ADVERT:
		return sizeof(struct nd_router_advert);
	case ND_NEIGHBOR_SOLICIT:
		return sizeof(struct nd_neighbor_solicit);
	case ND_NEIGHBOR_ADVERT:
		return sizeof(struct nd_neighbor_advert);
	case ND_REDIRECT:
		return sizeof(struct nd_redirect);
	default:
		return 0;
	}
}

bool discovery_is_message(const struct inet_packet *packet)
{
	return packet->protocol == IPPROTO_ICMPV6 && packet->is_ipv6 &&
	       packet->size > packet->transport && fixed_size(message_type(packet));
}

static bool put(struct rewrite *rewrite, const void *bytes, unsigned size)
{
	if (size > rewrite->capacity - rewrite->size)
		return false;
	memcpy(rewrite->to + rewrite->size, bytes, size);
	rewrite->size += size;
	return true;
}

static bool widen(struct rewrite *rewrite, const struct option_header *option)
{
	const struct ethernet_option *narrow = (const struct ethernet_option *)option;

	if (option->units != sizeof(*narrow) / OPTION_UNIT)
		return false;

	struct ipoib_option wide = {
		.header = { option->type, sizeof(wide) / OPTION_UNIT },
		.address = rewrite->map->address_of(rewrite->map->context, narrow->mac),
	};

	return put(rewrite, &wide, sizeof(wide));
}

static bool shorten(struct rewrite *rewrite, const struct option_header *option)
{
	const struct ipoib_option *wide = (const struct ipoib_option *)option;

	if (option->units != sizeof(*wide) / OPTION_UNIT)
		return false;

	struct ethernet_option narrow = {
		.header = { option->type, sizeof(narrow) / OPTION_UNIT },
		.mac = ipoib_mac_for_guid(be64toh(wide->address.gid.guid)),
	};

	/* Only a redirect names a third party. */
	rewrite->map->heard(rewrite->map->context, &wide->address,
			    message_type(rewrite->packet) != ND_REDIRECT);
	return put(rewrite, &narrow, sizeof(narrow));
}

static bool put_options(struct rewrite *rewrite, const uint8_t *at, const uint8_t *end)
{
	while (end - at >= OPTION_UNIT) {
		const struct option_header *option = (const struct option_header *)at;
		unsigned size = OPTION_UNIT * option->units;
		bool is_address = option->type == ND_OPT_SOURCE_LINKADDR ||
				  option->type == ND_OPT_TARGET_LINKADDR;

		if (!size || size > end - at ||
		    !(is_address ? rewrite->translate(rewrite, option) : put(rewrite, at, size)))
			return false;
		at += size;
	}
	return at == end;
}

static void seal(const struct rewrite *rewrite)
{
	struct inet_packet result = *rewrite->packet;
	uint8_t *field = rewrite->to + result.transport + offsetof(struct icmp6_hdr, icmp6_cksum);

	result.bytes = rewrite->to;
	result.size = rewrite->size;
	inet_set_size(rewrite->to, true, rewrite->size);
	memset(field, 0, sizeof(be16_t));
	memcpy(field, &(be16_t){ inet_transport_checksum(&result) }, sizeof(be16_t));
}

static unsigned rewrite_message(struct rewrite *rewrite)
{
	const struct inet_packet *packet = rewrite->packet;
	unsigned options = packet->transport + fixed_size(message_type(packet));

	if (options > packet->size || !put(rewrite, packet->bytes, options) ||
	    !put_options(rewrite, packet->bytes + options, packet->bytes + packet->size))
		return 0;
	seal(rewrite);
	return rewrite->size;
}

unsigned discovery_to_ipoib(uint8_t *to, unsigned capacity, const struct inet_packet *packet,
			    bool is_unsummed, const struct discovery_map *map)
{
	if (!is_unsummed && inet_transport_checksum(packet))
		return 0;
	return rewrite_message(&(struct rewrite){ packet, map, widen, to, 0, capacity });
}

unsigned discovery_to_ethernet(uint8_t *to, unsigned capacity, const struct inet_packet *packet,
			       const struct discovery_map *map)
{
	if (inet_transport_checksum(packet))
		return 0;
	return rewrite_message(&(struct rewrite){ packet, map, shorten, to, 0, capacity });
}

bool discovery_is_question(const struct neighbor_message *message, size_t size)
{
	if (size < offsetof(struct neighbor_message, option_type))
		return false;

	const struct in6_addr source = message->ip.source;

	return message->ip.next_header == IPPROTO_ICMPV6 && message->type == ND_NEIGHBOR_SOLICIT &&
	       !IN6_IS_ADDR_UNSPECIFIED(&source);
}

struct neighbor_message discovery_answer(const struct neighbor_message *asked, struct mac mac)
{
	struct neighbor_message answer = {
		.ip = { .version_class_flow = htobe32(IPV6_VERSION),
			.payload_length = htobe16(sizeof(answer) - sizeof(answer.ip)),
			.next_header = IPPROTO_ICMPV6,
			.hop_limit = DISCOVERY_HOP_LIMIT,
			.source = asked->target,
			.destination = asked->ip.source },
		.type = ND_NEIGHBOR_ADVERT,
		.flags = ND_NA_FLAG_SOLICITED,
		.target = asked->target,
		.option_type = ND_OPT_TARGET_LINKADDR,
		.option_units = 1,
		.mac = mac,
	};
	const struct inet_packet packet = { (const uint8_t *)&answer, sizeof(answer),
					    sizeof(answer.ip), IPPROTO_ICMPV6, true };

	answer.checksum = inet_transport_checksum(&packet);
	return answer;
}
