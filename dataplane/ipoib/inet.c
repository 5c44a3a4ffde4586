#include "dataplane/ipoib/inet.h"

static bool parse_ipv4(struct inet_packet *packet, size_t size)
{
	const struct ipv4_header *header = (const struct ipv4_header *)packet->bytes;

	if (size < sizeof(*header) || header->version_length >> 4 != 4)
		return false;
	packet->size = be16toh(header->total_length);
	packet->transport = ipv4_header_size(header);
	packet->protocol = header->fragment & htobe16(IPV4_MORE_OR_OFFSET) ? IPPROTO_FRAGMENT
									   : header->protocol;
	return sizeof(*header) <= packet->transport && packet->transport <= packet->size &&
	       packet->size <= size;
}

/* Only options are passed over: they leave the pseudo-header, and what follows, as they are. */
static bool skip_options(struct inet_packet *packet)
{
	while (packet->protocol == IPPROTO_HOPOPTS || packet->protocol == IPPROTO_DSTOPTS) {
		if (packet->transport + IPV6_EXTENSION_UNIT > packet->size)
			return false;

		const uint8_t *extension = packet->bytes + packet->transport;

		packet->protocol = extension[0];
		packet->transport += IPV6_EXTENSION_UNIT * (extension[1] + 1u);
	}
	return packet->transport <= packet->size;
}

static bool parse_ipv6(struct inet_packet *packet, size_t size)
{
	const struct ipv6_header *header = (const struct ipv6_header *)packet->bytes;

	if (size < sizeof(*header) || be32toh(header->version_class_flow) >> 28 != 6)
		return false;
	packet->size = sizeof(*header) + be16toh(header->payload_length);
	packet->transport = sizeof(*header);
	packet->protocol = header->next_header;
	return packet->size <= size && skip_options(packet);
}

bool inet_parse(struct inet_packet *packet, bool is_ipv6, const uint8_t *bytes, size_t size)
{
	*packet = (struct inet_packet){ .bytes = bytes, .is_ipv6 = is_ipv6 };
	return is_ipv6 ? parse_ipv6(packet, size) : parse_ipv4(packet, size);
}

struct in6_addr inet_destination(const struct inet_packet *packet)
{
	if (packet->is_ipv6)
		return ((const struct ipv6_header *)packet->bytes)->destination;
	return ip_map_ipv4(((const struct ipv4_header *)packet->bytes)->destination);
}

bool inet_is_multicast(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address) ? IN_MULTICAST(be32toh(address->s6_addr32[3]))
					     : IN6_IS_ADDR_MULTICAST(address);
}

uint64_t inet_pseudo_sum(const struct inet_packet *packet)
{
	const struct ipv4_header *ipv4 = (const struct ipv4_header *)packet->bytes;
	uint64_t sum = (uint64_t)htobe16(packet->protocol) +
		       htobe16((uint16_t)(packet->size - packet->transport));

	if (packet->is_ipv6)
		return sum + checksum_sum(packet->bytes + offsetof(struct ipv6_header, source),
					  2 * sizeof(struct in6_addr));
	return sum + ipv4->source + ipv4->destination;
}

be16_t inet_transport_checksum(const struct inet_packet *packet)
{
	uint64_t sum =
		checksum_sum(packet->bytes + packet->transport, packet->size - packet->transport);

	return checksum_finish(sum + inet_pseudo_sum(packet));
}

void inet_set_size(uint8_t *header, bool is_ipv6, unsigned size)
{
	struct ipv4_header *ipv4 = (struct ipv4_header *)header;
	struct ipv6_header *ipv6 = (struct ipv6_header *)header;

	if (is_ipv6) {
		ipv6->payload_length = htobe16((uint16_t)(size - sizeof(*ipv6)));
		return;
	}
	ipv4->total_length = htobe16((uint16_t)size);
	ipv4->checksum = 0;
	ipv4->checksum = checksum_finish(checksum_sum(ipv4, ipv4_header_size(ipv4)));
}
