#include "dataplane/ipoib/coalesce.h"

#include <string.h>

enum {
	/* Flags that segmentation leaves on the last segment only. */
	CLOSING_FLAGS = TCP_PSH | TCP_FIN,
	ALL_FLOWS = (1 << COALESCE_FLOWS) - 1,
};

static const struct tcp_header *tcp_of(const struct inet_packet *packet)
{
	return (const struct tcp_header *)(packet->bytes + packet->transport);
}

static unsigned header_size_of(const struct inet_packet *packet)
{
	return packet->transport + tcp_header_size(tcp_of(packet));
}

static struct iovec piece(const void *bytes, size_t size)
{
	return (struct iovec){ (void *)bytes, size };
}

/* A whole TCP header, straight after an IP header with no options. */
static bool is_plain_tcp(const struct inet_packet *packet)
{
	size_t plain = packet->is_ipv6 ? sizeof(struct ipv6_header) : sizeof(struct ipv4_header);

	return packet->protocol == IPPROTO_TCP && packet->transport == plain &&
	       packet->size >= plain + sizeof(struct tcp_header) &&
	       tcp_header_size(tcp_of(packet)) >= sizeof(struct tcp_header) &&
	       header_size_of(packet) <= packet->size;
}

static bool is_ordinary_data(const struct inet_packet *packet)
{
	return (tcp_of(packet)->flags & ~(CLOSING_FLAGS | TCP_ECE)) == TCP_ACK &&
	       packet->size > header_size_of(packet);
}

/* The ICRC shows only that these are the bytes that were sent, and they may have been wrong. */
static bool checksums_are_right(const struct inet_packet *packet)
{
	if (!packet->is_ipv6 && checksum_finish(checksum_sum(packet->bytes, packet->transport)))
		return false;
	return !inet_transport_checksum(packet);
}

/* In both versions the addresses end the IP header, so the ports follow them. */
static bool same_flow(const struct inet_packet *a, const struct inet_packet *b)
{
	enum {
		IPV4_KEY = offsetof(struct ipv4_header, source),
		IPV6_KEY = offsetof(struct ipv6_header, source),
	};

	if (a->is_ipv6 != b->is_ipv6)
		return false;
	if (a->is_ipv6)
		return !memcmp(a->bytes + IPV6_KEY, b->bytes + IPV6_KEY, 2 * 16 + sizeof(be32_t));
	return !memcmp(a->bytes + IPV4_KEY, b->bytes + IPV4_KEY, 2 * 4 + sizeof(be32_t));
}

static bool ipv4_continues(const struct coalesce_flow *flow, const struct ipv4_header *next)
{
	const struct ipv4_header *first = (const struct ipv4_header *)flow->first.bytes;

	return next->tos == first->tos && next->ttl == first->ttl &&
	       next->fragment == first->fragment &&
	       be16toh(next->id) == (uint16_t)(be16toh(first->id) + flow->segment_count);
}

static bool ipv6_continues(const struct coalesce_flow *flow, const struct ipv6_header *next)
{
	const struct ipv6_header *first = (const struct ipv6_header *)flow->first.bytes;

	return next->version_class_flow == first->version_class_flow &&
	       next->hop_limit == first->hop_limit;
}

static bool tcp_continues(const struct coalesce_flow *flow, const struct tcp_header *next)
{
	const struct tcp_header *first = tcp_of(&flow->first);

	return be32toh(next->sequence) - be32toh(first->sequence) ==
		       flow->size - flow->header_size &&
	       next->acknowledgement == first->acknowledgement &&
	       next->data_offset == first->data_offset &&
	       (next->flags & ~CLOSING_FLAGS) == first->flags && next->window == first->window &&
	       next->urgent == first->urgent &&
	       !memcmp(next + 1, first + 1, tcp_header_size(first) - sizeof(*first));
}

/* Whether cutting up the longer frame would give this packet back, bit for bit. */
static bool continues(const struct coalesce_flow *flow, const struct inet_packet *packet)
{
	unsigned data_size = packet->size - header_size_of(packet);

	if (data_size > flow->segment_size || flow->size + data_size > UINT16_MAX ||
	    !tcp_continues(flow, tcp_of(packet)))
		return false;
	return packet->is_ipv6 ? ipv6_continues(flow, (const struct ipv6_header *)packet->bytes)
			       : ipv4_continues(flow, (const struct ipv4_header *)packet->bytes);
}

static void deliver_alone(struct coalescer *coalescer, const struct outside_header *link,
			  const struct inet_packet *packet)
{
	struct iovec pieces[] = { piece(link, sizeof(*link)), piece(packet->bytes, packet->size) };

	coalescer->deliver(coalescer, pieces, 2);
}

static struct virtio_net_hdr describe(const struct coalesce_flow *flow)
{
	return (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type =
			flow->first.is_ipv6 ? VIRTIO_NET_HDR_GSO_TCPV6 : VIRTIO_NET_HDR_GSO_TCPV4,
		.hdr_len = (uint16_t)(ETH_HLEN + flow->header_size),
		.gso_size = (uint16_t)flow->segment_size,
		.csum_start = (uint16_t)(ETH_HLEN + flow->first.transport),
		.csum_offset = offsetof(struct tcp_header, checksum),
	};
}

/* In the form that a sender's kernel gives its adapter, so that a router can send it on. */
static void deliver_joined(struct coalescer *coalescer, struct coalesce_flow *flow)
{
	struct WIRE {
		struct outside_header link;
		uint8_t packet[sizeof(struct ipv6_header) + TCP_HEADER_MAX];
	} head = { .link = flow->link };
	struct tcp_header *tcp = (struct tcp_header *)(head.packet + flow->first.transport);
	struct inet_packet whole = flow->first;

	whole.size = flow->size;
	head.link.offload = describe(flow);
	memcpy(head.packet, whole.bytes, flow->header_size);
	inet_set_size(head.packet, whole.is_ipv6, whole.size);
	tcp->flags = flow->last_flags;
	tcp->checksum = checksum_fold(inet_pseudo_sum(&whole));
	flow->pieces[0] = piece(&head, sizeof(head.link) + flow->header_size);
	coalescer->deliver(coalescer, flow->pieces, 1 + flow->segment_count);
}

static void close_flow(struct coalescer *coalescer, struct coalesce_flow *flow)
{
	coalescer->open_flows &= ~(1u << (flow - coalescer->flows));
	if (flow->segment_count > 1)
		deliver_joined(coalescer, flow);
	else
		deliver_alone(coalescer, &flow->link, &flow->first);
}

static struct coalesce_flow *find_flow(struct coalescer *coalescer,
				       const struct inet_packet *packet)
{
	for (unsigned left = coalescer->open_flows; left; left &= left - 1) {
		struct coalesce_flow *flow = &coalescer->flows[__builtin_ctz(left)];

		if (same_flow(&flow->first, packet))
			return flow;
	}
	return NULL;
}

static struct coalesce_flow *open_flow(struct coalescer *coalescer,
				       const struct outside_header *link,
				       const struct inet_packet *packet)
{
	if (coalescer->open_flows == ALL_FLOWS)
		close_flow(coalescer, &coalescer->flows[coalescer->next_victim++ % COALESCE_FLOWS]);

	unsigned index = (unsigned)__builtin_ctz(~coalescer->open_flows);
	struct coalesce_flow *flow = &coalescer->flows[index];

	coalescer->open_flows |= 1u << index;
	flow->link = *link;
	flow->link.offload.flags = VIRTIO_NET_HDR_F_DATA_VALID;
	flow->first = *packet;
	flow->size = flow->header_size = header_size_of(packet);
	flow->segment_size = packet->size - flow->header_size;
	flow->segment_count = 0;
	return flow;
}

static void append(struct coalescer *coalescer, struct coalesce_flow *flow,
		   const struct inet_packet *packet)
{
	unsigned data_size = packet->size - flow->header_size;

	flow->pieces[++flow->segment_count] = piece(packet->bytes + flow->header_size, data_size);
	flow->size += data_size;
	flow->last_flags = tcp_of(packet)->flags;
	if (flow->last_flags & CLOSING_FLAGS || data_size < flow->segment_size ||
	    flow->segment_count == COALESCE_SEGMENTS_MAX)
		close_flow(coalescer, flow);
}

void coalescer_add(struct coalescer *coalescer, const struct outside_header *link,
		   const struct inet_packet *packet)
{
	/* A fragment, or a packet with options, could belong to any flow. */
	if (!is_plain_tcp(packet) || coalescer->joins_nothing) {
		coalescer_flush(coalescer);
		deliver_alone(coalescer, link, packet);
		return;
	}

	struct coalesce_flow *flow = find_flow(coalescer, packet);
	bool may_join = is_ordinary_data(packet) && checksums_are_right(packet);

	if (flow && !(may_join && continues(flow, packet))) {
		close_flow(coalescer, flow);
		flow = NULL;
	}
	if (may_join)
		append(coalescer, flow ? flow : open_flow(coalescer, link, packet), packet);
	else
		deliver_alone(coalescer, link, packet);
}

void coalescer_flush(struct coalescer *coalescer)
{
	while (coalescer->open_flows)
		close_flow(coalescer, &coalescer->flows[__builtin_ctz(coalescer->open_flows)]);
}
