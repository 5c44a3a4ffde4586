#include "dataplane/wire/rocev2.h"
#include "dataplane/wire/crc.h"

#include <string.h>

#include "dataplane/wire/checksum.h"
#include "dataplane/wire/ethernet.h"
#include "dataplane/wire/gid_ip.h"

enum {
	IPV4_PLAIN = 0x45, /* the version, and five words of header */
	PORT_LABEL_BITS = 14,
	FLOW_LABEL_BITS = 20,
	PORT_LABEL_MASK = (1 << PORT_LABEL_BITS) - 1,
};

struct after_ip {
	struct udp_header udp;
	struct ib_bth bth;
} WIRE;

static unsigned version_of(const uint8_t *ip)
{
	return ip[0] >> 4;
}

static size_t plain_header_size(const uint8_t *ip)
{
	return version_of(ip) == 4 ? sizeof(struct ipv4_header) : sizeof(struct ipv6_header);
}

/* What a router may change counts as ones. */
static void mask_ip(uint8_t *ip)
{
	struct ipv4_header *ipv4 = (struct ipv4_header *)ip;
	struct ipv6_header *ipv6 = (struct ipv6_header *)ip;

	if (version_of(ip) == 4) {
		ipv4->tos = ipv4->ttl = UINT8_MAX;
		ipv4->checksum = UINT16_MAX;
	} else {
		ipv6->version_class_flow |= htobe32(0x0fffffff);
		ipv6->hop_limit = UINT8_MAX;
	}
}

/* Eight bytes of ones take the place of the LRH. */
static uint32_t icrc_compute(const uint8_t *ip, size_t covered)
{
	uint8_t masked[sizeof(struct ib_lrh) + sizeof(struct ipv6_header) +
		       sizeof(struct after_ip)];
	uint8_t *copy = masked + sizeof(struct ib_lrh);
	size_t copied = plain_header_size(ip) + sizeof(struct after_ip);
	struct after_ip *after = (struct after_ip *)(copy + plain_header_size(ip));

	memset(masked, 0xff, sizeof(struct ib_lrh));
	memcpy(copy, ip, copied);
	mask_ip(copy);
	after->udp.checksum = UINT16_MAX;
	after->bth.fecn_becn_qpn |= htobe32(~(uint32_t)IB_24_BITS);
	return icrc_extend(icrc_extend(0, masked, sizeof(struct ib_lrh) + copied), ip + copied,
			   covered - copied);
}

void rocev2_icrc_write(uint8_t *ip, size_t size)
{
	uint32_t icrc = htole32(icrc_compute(ip, size - IB_ICRC_SIZE));

	memcpy(ip + size - IB_ICRC_SIZE, &icrc, sizeof(icrc));
}

bool rocev2_icrc_is_valid(const uint8_t *ip, size_t size)
{
	uint32_t icrc = htole32(icrc_compute(ip, size - IB_ICRC_SIZE));

	return memcmp(ip + size - IB_ICRC_SIZE, &icrc, sizeof(icrc)) == 0;
}

/* 0 unless a whole UDP header follows. */
static size_t udp_offset(const uint8_t *ip, size_t size)
{
	const struct ipv4_header *ipv4 = (const struct ipv4_header *)ip;
	const struct ipv6_header *ipv6 = (const struct ipv6_header *)ip;
	size_t offset = 0;

	if (size < sizeof(*ipv4))
		return 0;
	if (version_of(ip) == 4 && ipv4->protocol == IPPROTO_UDP &&
	    !(ipv4->fragment & htobe16(IPV4_MORE_OR_OFFSET)))
		offset = ipv4_header_size(ipv4);
	else if (version_of(ip) == 6 && size >= sizeof(*ipv6) && ipv6->next_header == IPPROTO_UDP)
		offset = sizeof(*ipv6);
	return offset + sizeof(struct udp_header) <= size ? offset : 0;
}

static size_t stated_size(const uint8_t *ip)
{
	if (version_of(ip) == 4)
		return be16toh(((const struct ipv4_header *)ip)->total_length);
	return sizeof(struct ipv6_header) +
	       be16toh(((const struct ipv6_header *)ip)->payload_length);
}

/* RoCE allows no options. */
static bool read_ipv4(struct rocev2_route *route, const struct ipv4_header *header)
{
	*route = (struct rocev2_route){
		.addresses = { ip_map_ipv4(header->source), ip_map_ipv4(header->destination) },
		.traffic_class = header->tos,
		.hop_limit = header->ttl,
	};
	return header->version_length == IPV4_PLAIN &&
	       !checksum_finish(checksum_sum(header, sizeof(*header)));
}

static bool read_ipv6(struct rocev2_route *route, const struct ipv6_header *header)
{
	const struct ib_grh *alike = (const struct ib_grh *)header;

	*route = (struct rocev2_route){
		.addresses = { header->source, header->destination },
		.traffic_class = grh_traffic_class(alike),
		.hop_limit = header->hop_limit,
		.flow_label = grh_flow_label(alike),
	};
	return !IN6_IS_ADDR_V4MAPPED(&route->addresses.source) &&
	       !IN6_IS_ADDR_V4MAPPED(&route->addresses.destination);
}

static enum rocev2_fault read_transport(struct frame *frame, const struct ib_bth *bth, size_t size)
{
	const struct opcode_info *info = &opcode_info[bth->opcode];
	size_t overhead = sizeof(*bth) + info->extensions_size + bth_pad(bth);

	*frame = (struct frame){ .bth = bth };
	if (bth_version(bth) != 0)
		return ROCEV2_BAD_HEADER;
	if (!info->operation)
		return ROCEV2_BAD_OPCODE;
	if (size < overhead || size % 4)
		return ROCEV2_BAD_LENGTH;
	*frame = (struct frame){
		.bth = bth,
		.extensions = (const uint8_t *)(bth + 1),
		.payload = (const uint8_t *)(bth + 1) + info->extensions_size,
		.payload_size = (unsigned)(size - overhead),
	};
	return ROCEV2_SOUND;
}

/* The UDP checksum is ignored, as the annex has it. */
static enum rocev2_fault parse(struct rocev2_packet *packet, const uint8_t *ip, size_t size,
			       bool checks_icrc)
{
	size_t offset = udp_offset(ip, size);
	const struct after_ip *after = (const struct after_ip *)(ip + offset);
	struct rocev2_route *route = &packet->route;

	if (!offset || after->udp.destination_port != htobe16(ROCEV2_PORT))
		return ROCEV2_OTHER;

	size_t stated = stated_size(ip);

	if (stated > size || stated < offset + sizeof(*after) + IB_ICRC_SIZE ||
	    be16toh(after->udp.length) != stated - offset)
		return ROCEV2_BAD_LENGTH;
	if (!(version_of(ip) == 4 ? read_ipv4(route, (const struct ipv4_header *)ip)
				  : read_ipv6(route, (const struct ipv6_header *)ip)))
		return ROCEV2_BAD_HEADER;
	if (checks_icrc && !rocev2_icrc_is_valid(ip, stated))
		return ROCEV2_BAD_ICRC;
	if (!route->flow_label)
		route->flow_label = be16toh(after->udp.source_port) & PORT_LABEL_MASK;
	return read_transport(&packet->frame, &after->bth,
			      stated - offset - sizeof(after->udp) - IB_ICRC_SIZE);
}

enum rocev2_fault rocev2_parse(struct rocev2_packet *packet, const uint8_t *ip, size_t size)
{
	return parse(packet, ip, size, true);
}

enum rocev2_fault rocev2_parse_headers(struct rocev2_packet *packet, const uint8_t *ip, size_t size)
{
	return parse(packet, ip, size, false);
}

static void write_ipv4(struct ipv4_header *header, const struct rocev2_route *route,
		       unsigned udp_size)
{
	*header = (struct ipv4_header){
		.version_length = IPV4_PLAIN,
		.tos = route->traffic_class,
		.total_length = htobe16((uint16_t)(sizeof(*header) + udp_size)),
		.fragment = htobe16(IPV4_DONT_FRAGMENT),
		.ttl = route->hop_limit,
		.protocol = IPPROTO_UDP,
		.source = route->addresses.source.s6_addr32[3],
		.destination = route->addresses.destination.s6_addr32[3],
	};
	header->checksum = checksum_finish(checksum_sum(header, sizeof(*header)));
}

static void write_ipv6(struct ipv6_header *header, const struct rocev2_route *route,
		       unsigned udp_size)
{
	*header = (struct ipv6_header){
		.version_class_flow = htobe32(6u << 28 | (uint32_t)route->traffic_class << 20 |
					      route->flow_label),
		.payload_length = htobe16((uint16_t)udp_size),
		.next_header = IPPROTO_UDP,
		.hop_limit = route->hop_limit,
		.source = route->addresses.source,
		.destination = route->addresses.destination,
	};
}

/* The source port folds the flow label as Linux does. */
uint8_t *rocev2_write(uint8_t *ip, const struct rocev2_route *route, unsigned transport_size)
{
	unsigned udp_size = sizeof(struct udp_header) + transport_size + IB_ICRC_SIZE;
	unsigned label =
		(route->flow_label ^ route->flow_label >> PORT_LABEL_BITS) & PORT_LABEL_MASK;

	if (rocev2_is_ipv4(&route->addresses))
		write_ipv4((struct ipv4_header *)ip, route, udp_size);
	else
		write_ipv6((struct ipv6_header *)ip, route, udp_size);

	struct udp_header *udp = (struct udp_header *)(ip + plain_header_size(ip));

	*udp = (struct udp_header){
		.source_port = htobe16((uint16_t)(ROCEV2_SOURCE_PORT_MIN | label)),
		.destination_port = htobe16(ROCEV2_PORT),
		.length = htobe16((uint16_t)udp_size),
	};
	return (uint8_t *)(udp + 1);
}

/* As Linux labels a connection that its program has not: alike in both directions. */
static uint32_t label_for(uint32_t qpn, uint32_t other_qpn)
{
	uint64_t label = (uint64_t)qpn * other_qpn;

	label ^= label >> FLOW_LABEL_BITS;
	label ^= label >> 2 * FLOW_LABEL_BITS;
	return label & ((1u << FLOW_LABEL_BITS) - 1);
}

uint8_t *rocev2_write_frame(uint8_t *frame, const struct ud_source *from,
			    const struct ud_address *to, unsigned size)
{
	const struct rocev2_route route = {
		.addresses = { ip_of_gid(from->gid), ip_of_gid(to->gid) },
		.traffic_class = (to->traffic_class & ~IP_ECN_MASK) | IP_ECN_CAPABLE,
		.hop_limit = to->hop_limit,
		.flow_label = to->flow_label ?: label_for(from->qpn, to->qpn),
	};

	((struct ethernet_header *)frame)->type =
		htobe16(to->is_ipv4 ? ETHERTYPE_IP : ETHERTYPE_IPV6);
	return rocev2_write(frame + ETH_HLEN, &route, size - route_size(to) - IB_ICRC_SIZE);
}
