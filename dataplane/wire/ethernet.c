#include "dataplane/wire/ethernet.h"

#include <string.h>

#include "dataplane/wire/checksum.h"

enum {
	PFC_OPCODE = 0x0101,
	IPV6_CLASS_SHIFT = 20,
};

struct pfc_frame pfc_frame_for(struct mac source, unsigned priority, bool pauses)
{
	struct pfc_frame frame = {
		.link = { { { 0x01, 0x80, 0xc2, 0, 0, 0x01 } }, source, htobe16(ETH_P_PAUSE) },
		.opcode = htobe16(PFC_OPCODE),
		.priorities = htobe16((uint16_t)(1u << priority)),
	};

	frame.quanta[priority] = pauses ? UINT16_MAX : 0;
	return frame;
}

const struct pfc_frame *pfc_frame_parse(const uint8_t *frame, size_t size)
{
	const struct pfc_frame *pfc = (const struct pfc_frame *)frame;
	bool is_pfc = size >= sizeof(*pfc) && pfc->link.type == htobe16(ETH_P_PAUSE) &&
		      pfc->opcode == htobe16(PFC_OPCODE);

	return is_pfc ? pfc : NULL;
}

static void read_ports(struct ip_flow *flow, const uint8_t *ip, size_t offset, size_t size)
{
	if ((flow->protocol == IPPROTO_UDP || flow->protocol == IPPROTO_TCP) &&
	    offset + sizeof(flow->ports) <= size)
		memcpy(&flow->ports, ip + offset, sizeof(flow->ports));
}

static bool read_ipv4(struct ip_flow *flow, const uint8_t *ip, size_t size)
{
	const struct ipv4_header *header = (const struct ipv4_header *)ip;

	if (size < sizeof(*header) || header->version_length >> 4 != 4)
		return false;
	*flow = (struct ip_flow){
		.source = ip_map_ipv4(header->source),
		.destination = ip_map_ipv4(header->destination),
		.protocol = header->protocol,
		.traffic_class = header->tos,
		.hop_limit = header->ttl,
	};
	if (!(header->fragment & htobe16(IPV4_MORE_OR_OFFSET)))
		read_ports(flow, ip, ipv4_header_size(header), size);
	return true;
}

static bool read_ipv6(struct ip_flow *flow, const uint8_t *ip, size_t size)
{
	const struct ipv6_header *header = (const struct ipv6_header *)ip;

	if (size < sizeof(*header) || ip[0] >> 4 != 6)
		return false;
	*flow = (struct ip_flow){
		.source = header->source,
		.destination = header->destination,
		.protocol = header->next_header,
		.traffic_class = (uint8_t)(be32toh(header->version_class_flow) >> IPV6_CLASS_SHIFT),
		.hop_limit = header->hop_limit,
	};
	read_ports(flow, ip, sizeof(*header), size);
	return true;
}

bool ethernet_read_flow(struct ip_flow *flow, const uint8_t *frame, size_t size)
{
	if (size < ETH_HLEN)
		return false;

	be16_t type = ((const struct ethernet_header *)frame)->type;

	if (type == htobe16(ETHERTYPE_IP))
		return read_ipv4(flow, frame + ETH_HLEN, size - ETH_HLEN);
	return type == htobe16(ETHERTYPE_IPV6) &&
	       read_ipv6(flow, frame + ETH_HLEN, size - ETH_HLEN);
}

/* The checksum follows the change alone (RFC 1624), so one that was wrong stays wrong. */
static void rewrite_ipv4(struct ipv4_header *header, uint8_t tos, uint8_t ttl)
{
	uint64_t sum = (uint64_t)(be16_t)~header->checksum +
		       (be16_t)~htobe16((uint16_t)(header->ttl << 8 | header->tos)) +
		       htobe16((uint16_t)(ttl << 8 | tos));

	header->tos = tos;
	header->ttl = ttl;
	header->checksum = checksum_finish(sum);
}

void ethernet_rewrite_ip(uint8_t *frame, uint8_t traffic_class, uint8_t hop_limit)
{
	struct ipv6_header *ipv6 = (struct ipv6_header *)(frame + ETH_HLEN);

	if (((const struct ethernet_header *)frame)->type == htobe16(ETHERTYPE_IP)) {
		rewrite_ipv4((struct ipv4_header *)(frame + ETH_HLEN), traffic_class, hop_limit);
		return;
	}
	ipv6->version_class_flow &= ~htobe32(UINT8_MAX << IPV6_CLASS_SHIFT);
	ipv6->version_class_flow |= htobe32((uint32_t)traffic_class << IPV6_CLASS_SHIFT);
	ipv6->hop_limit = hop_limit;
}
