#include "dataplane/dissect/dissect.h"

#include <net/ethernet.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <string.h>

#include "dataplane/wire/datagram.h"
#include "dataplane/wire/reduce.h"
#include "dataplane/wire/rocev2.h"

enum {
	/* An EtherType and two reserved bytes. */
	IPOIB_ENCAPSULATION_SIZE = 4,
};

static unsigned transport_layer(const struct dissected_ip *ip)
{
	switch (ip->protocol) {
	case IPPROTO_ICMP:
		return ip->payload_size >= ICMP_MINLEN ? LAYER_ICMP : 0;
	case IPPROTO_ICMPV6:
		return ip->payload_size >= ICMP_MINLEN ? LAYER_ICMPV6 : 0;
	case IPPROTO_TCP:
		return ip->payload_size >= sizeof(struct tcphdr) ? LAYER_TCP : 0;
	case IPPROTO_UDP:
		return ip->payload_size >= sizeof(struct udphdr) ? LAYER_UDP : 0;
	default:
		return 0;
	}
}

/* Each of these returns the layers that it finds. */
static unsigned dissect_ipv4(struct dissected_ip *ip, const uint8_t *bytes, unsigned size)
{
	struct iphdr header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));

	unsigned header_size = 4u * header.ihl, total = be16toh(header.tot_len);

	if (header.version != 4 || header_size < sizeof(header) || total < header_size ||
	    total > size)
		return 0;
	*ip = (struct dissected_ip){
		.source = bytes + offsetof(struct iphdr, saddr),
		.destination = bytes + offsetof(struct iphdr, daddr),
		.protocol = header.protocol,
		.later_fragment = be16toh(header.frag_off) & IP_OFFMASK,
		.payload = bytes + header_size,
		.payload_size = total - header_size,
	};
	return LAYER_IPV4 | (ip->later_fragment ? 0 : transport_layer(ip));
}

/* False if the payload begins with no whole extension header. */
static bool skip_ipv6_extension(struct dissected_ip *ip)
{
	unsigned size = IPV6_EXTENSION_UNIT;
	struct ip6_frag header;

	if (ip->payload_size < size || ip->later_fragment)
		return false;
	memcpy(&header, ip->payload, sizeof(header));
	if (ip->protocol == IPPROTO_FRAGMENT)
		ip->later_fragment = header.ip6f_offlg & IP6F_OFF_MASK;
	else if (ip->protocol == IPPROTO_HOPOPTS || ip->protocol == IPPROTO_ROUTING ||
		 ip->protocol == IPPROTO_DSTOPTS)
		size *= 1u + ip->payload[offsetof(struct ip6_ext, ip6e_len)];
	else
		return false;
	if (size > ip->payload_size)
		return false;
	ip->protocol = header.ip6f_nxt;
	ip->payload += size;
	ip->payload_size -= size;
	return true;
}

static unsigned dissect_ipv6(struct dissected_ip *ip, const uint8_t *bytes, unsigned size)
{
	struct ip6_hdr header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	if (header.ip6_vfc >> 4 != 6 || be16toh(header.ip6_plen) > size - sizeof(header))
		return 0;
	*ip = (struct dissected_ip){
		.source = bytes + offsetof(struct ip6_hdr, ip6_src),
		.destination = bytes + offsetof(struct ip6_hdr, ip6_dst),
		.protocol = header.ip6_nxt,
		.payload = bytes + sizeof(header),
		.payload_size = be16toh(header.ip6_plen),
	};
	while (skip_ipv6_extension(ip))
		continue;
	return LAYER_IPV6 | (ip->later_fragment ? 0 : transport_layer(ip));
}

/* The sender's link and protocol addresses follow the header, and then the target's. */
static unsigned dissect_arp(struct dissected_ip *arp, const uint8_t *bytes, unsigned size)
{
	struct arphdr header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));

	size_t party_size = header.ar_hln + sizeof(struct in_addr);

	if (header.ar_pln != sizeof(struct in_addr) || size < sizeof(header) + 2 * party_size)
		return 0;
	arp->arp_operation = be16toh(header.ar_op);
	arp->source = bytes + sizeof(header) + header.ar_hln;
	arp->destination = arp->source + party_size;
	return LAYER_ARP;
}

/* Nothing but its first word tells IPoIB from another program's datagram. */
static unsigned dissect_ipoib(struct dissected_ip *ip, const uint8_t *bytes, unsigned size)
{
	if (size < IPOIB_ENCAPSULATION_SIZE || dissect_16(bytes + sizeof(be16_t)) != 0)
		return 0;

	const uint8_t *inner = bytes + IPOIB_ENCAPSULATION_SIZE;
	unsigned inner_size = size - IPOIB_ENCAPSULATION_SIZE;

	switch (dissect_16(bytes)) {
	case ETHERTYPE_IP:
		return LAYER_IPOIB | dissect_ipv4(ip, inner, inner_size);
	case ETHERTYPE_IPV6:
		return LAYER_IPOIB | dissect_ipv6(ip, inner, inner_size);
	case ETHERTYPE_ARP:
		return LAYER_IPOIB | dissect_arp(ip, inner, inner_size);
	default:
		return 0;
	}
}

static unsigned class_layer(const union mad *mad)
{
	switch (mad->header.mgmt_class) {
	case UMAD_CLASS_SUBN_ADM:
		return LAYER_SA;
	case UMAD_CLASS_PERF_MGMT:
		return LAYER_PERF;
	case UMAD_CLASS_CM:
		return LAYER_CM;
	case MAD_CLASS_REDUCTION:
		return LAYER_REDUCE;
	default:
		return mad_is_smp(mad) ? LAYER_SMP : 0;
	}
}

static unsigned dissect_mad(struct dissected_mad *found, const uint8_t *bytes, unsigned size)
{
	union mad mad;

	if (size < MAD_SIZE)
		return 0;
	memcpy(&mad, bytes, sizeof(mad));
	*found = (struct dissected_mad){
		.class = mad.header.mgmt_class,
		.method = mad.header.method,
		.attribute = mad_attribute(&mad),
		.status = mad_status(&mad),
		.modifier = mad_modifier(&mad),
		.transaction = be64toh(mad.header.tid),
	};
	if (mad_is_directed(&mad) && mad.smp.hop_cnt < UMAD_SMP_MAX_HOPS) {
		/* A path's first byte is not used. */
		found->path = bytes + offsetof(struct umad_smp, initial_path) + 1;
		found->hop_count = mad.smp.hop_cnt;
	}
	return LAYER_MAD | class_layer(&mad);
}

static bool is_reduction(const struct frame *frame)
{
	return be32toh(datagram_deth(frame)->qkey) == REDUCE_QKEY &&
	       frame->payload_size >= sizeof(struct reduce_header) &&
	       dissect_16(frame->payload) == REDUCE_MAGIC;
}

static unsigned dissect_payload(struct dissection *packet)
{
	const struct frame *frame = &packet->frame;
	unsigned service = frame->bth->opcode & IB_SERVICE_MASK;

	if (frame->bth->opcode == IB_CNP)
		return LAYER_CNP;
	if (service != IB_UD)
		return service == IB_RC ? LAYER_RC : LAYER_UC;
	if (bth_qpn(frame->bth) <= IB_QPN_GSI)
		return LAYER_UD | dissect_mad(&packet->mad, frame->payload, frame->payload_size);
	if (!frame->lrh)
		return LAYER_UD;
	if (is_reduction(frame))
		return LAYER_UD | LAYER_REDUCE;
	return LAYER_UD | dissect_ipoib(&packet->ip, frame->payload, frame->payload_size);
}

static unsigned dissect_headers(struct dissection *packet, const uint8_t *bytes, size_t size)
{
	struct frame *frame = &packet->frame;
	unsigned layers = 0;

	if (size >= sizeof(*frame->lrh)) {
		frame->lrh = (const struct ib_lrh *)bytes;
		layers = LAYER_LRH;
		if (lid_is_multicast(be16toh(frame->lrh->dlid)))
			layers |= LAYER_MULTICAST;
	}
	packet->fault = frame_parse(frame, bytes, size);
	if (packet->fault == FRAME_SOUND || packet->fault == FRAME_BAD_OPCODE)
		return layers | LAYER_BTH | (frame->grh ? LAYER_GRH : 0);
	return layers | LAYER_MALFORMED;
}

static unsigned dissect_roce(struct dissection *packet, const uint8_t *ip, size_t size)
{
	struct rocev2_packet roce;
	enum rocev2_fault fault = rocev2_parse_headers(&roce, ip, size);

	if (fault == ROCEV2_OTHER)
		return 0;
	if (fault && fault != ROCEV2_BAD_OPCODE) {
		packet->fault = fault == ROCEV2_BAD_LENGTH ? FRAME_BAD_LENGTH : FRAME_BAD_HEADER;
		return LAYER_MALFORMED;
	}
	packet->frame = roce.frame;
	if (roce.frame.bth->opcode == ROCEV2_CNP)
		return LAYER_BTH | LAYER_CNP;
	packet->fault = fault ? FRAME_BAD_OPCODE : FRAME_SOUND;
	return LAYER_BTH | (fault ? 0 : dissect_payload(packet));
}

/* 0 unless it is PFC or IP, which a damaged InfiniBand packet hardly is. */
static unsigned dissect_ethernet(struct dissection *packet, const uint8_t *bytes, size_t size)
{
	const struct pfc_frame *pfc = pfc_frame_parse(bytes, size);

	packet->fault = FRAME_SOUND;
	packet->flow = (struct ip_flow){ 0 };
	if (pfc) {
		unsigned priority = (unsigned)__builtin_ctz(be16toh(pfc->priorities) | 0x80);

		packet->flow_control =
			(struct flow_control){ .vl = (uint8_t)priority,
					       .fccl = be16toh(pfc->quanta[priority]) };
		return LAYER_ETHERNET | LAYER_FLOW_CONTROL;
	}
	if (!ethernet_read_flow(&packet->flow, bytes, size))
		return 0;

	const uint8_t *ip = bytes + ETH_HLEN;
	unsigned ip_size = (unsigned)size - ETH_HLEN;
	unsigned layers = (ip[0] >> 4 == 4 ? dissect_ipv4 : dissect_ipv6)(&packet->ip, ip, ip_size);

	return layers ? LAYER_ETHERNET | layers | dissect_roce(packet, ip, ip_size) : 0;
}

void dissect(struct dissection *packet, const uint8_t *bytes, size_t size)
{
	packet->size = size;
	if (size == sizeof(struct ib_flow_control)) {
		packet->layers = LAYER_FLOW_CONTROL;
		packet->flow_control = flow_control_decode((const struct ib_flow_control *)bytes);
		return;
	}
	packet->layers =
		size && ethernet_is_frame(bytes) ? dissect_ethernet(packet, bytes, size) : 0;
	if (packet->layers)
		return;
	packet->layers = dissect_headers(packet, bytes, size);
	if (packet->fault == FRAME_SOUND)
		packet->layers |= dissect_payload(packet);
}
