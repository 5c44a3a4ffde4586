#include "dataplane/ipoib/segment.h"

#include <string.h>

enum {
	UDP_CHECKSUM_OFFSET = 6
};

static bool init_checksum(struct segmenter *segmenter, const struct inet_packet *packet,
			  struct virtio_net_hdr offload)
{
	if (offload.csum_start < ETH_HLEN + packet->transport || offload.csum_offset % 2)
		return false;
	segmenter->checksum_start = offload.csum_start - ETH_HLEN;
	segmenter->checksum_place = segmenter->checksum_start + offload.csum_offset;
	return segmenter->checksum_place + sizeof(be16_t) <= packet->size;
}

/* `hdr_len` is only a hint, so the TCP header is found by its checksum. */
static bool init_segments(struct segmenter *segmenter, const struct inet_packet *packet,
			  struct virtio_net_hdr offload)
{
	const struct tcp_header *tcp =
		(const struct tcp_header *)(packet->bytes + segmenter->checksum_start);
	unsigned type = packet->is_ipv6 ? VIRTIO_NET_HDR_GSO_TCPV6 : VIRTIO_NET_HDR_GSO_TCPV4;

	if ((offload.gso_type & ~VIRTIO_NET_HDR_GSO_ECN) != type || !offload.gso_size ||
	    !segmenter->checksum_place ||
	    offload.csum_offset != offsetof(struct tcp_header, checksum))
		return false;
	segmenter->header_size = segmenter->checksum_start + tcp_header_size(tcp);
	segmenter->segment_size = offload.gso_size;
	return tcp_header_size(tcp) >= sizeof(*tcp) && segmenter->header_size <= packet->size;
}

enum ipoib_counter segmenter_init(struct segmenter *segmenter, const struct inet_packet *packet,
				  struct virtio_net_hdr offload)
{
	*segmenter = (struct segmenter){
		.bytes = packet->bytes,
		.size = packet->size,
		.type = htobe16(packet->is_ipv6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP),
	};
	if (offload.flags & VIRTIO_NET_HDR_F_NEEDS_CSUM &&
	    !init_checksum(segmenter, packet, offload))
		return IPOIB_DROP_BAD_OFFLOAD;
	if (offload.gso_type != VIRTIO_NET_HDR_GSO_NONE &&
	    !init_segments(segmenter, packet, offload))
		return IPOIB_DROP_BAD_OFFLOAD;
	return IPOIB_NO_DROP;
}

/* The field already holds the sum of the pseudo-header. */
static void write_with_checksum(const struct segmenter *segmenter, uint8_t *to)
{
	unsigned start = segmenter->checksum_start;
	be16_t checksum = checksum_finish(
		checksum_copy(to + start, segmenter->bytes + start, segmenter->size - start));

	/* To UDP, 0 means that there is no checksum. */
	if (!checksum && segmenter->checksum_place == start + UDP_CHECKSUM_OFFSET)
		checksum = UINT16_MAX;
	memcpy(to, segmenter->bytes, start);
	memcpy(to + segmenter->checksum_place, &checksum, sizeof(checksum));
}

static void adjust_ip(const struct segmenter *segmenter, uint8_t *header, unsigned size)
{
	struct ipv4_header *ipv4 = (struct ipv4_header *)header;
	bool is_ipv6 = segmenter->type == htobe16(ETHERTYPE_IPV6);

	if (!is_ipv6)
		ipv4->id = htobe16((uint16_t)(be16toh(ipv4->id) + segmenter->segments_done));
	inet_set_size(header, is_ipv6, size);
}

static void adjust_tcp(struct tcp_header *tcp, unsigned offset, bool is_last)
{
	tcp->sequence = htobe32(be32toh(tcp->sequence) + offset);
	if (offset)
		tcp->flags &= (uint8_t)~TCP_CWR;
	if (!is_last)
		tcp->flags &= (uint8_t) ~(TCP_FIN | TCP_PSH);
}

static bool write_segment(struct segmenter *segmenter, uint8_t *to)
{
	unsigned start = segmenter->checksum_start, header_size = segmenter->header_size;
	unsigned offset = segmenter->segments_done * segmenter->segment_size;
	unsigned size = segmenter_next_size(segmenter);
	bool is_last = offset + size == segmenter->size;
	struct tcp_header *tcp = (struct tcp_header *)(to + start);

	memcpy(to, segmenter->bytes, header_size);
	adjust_ip(segmenter, to, size);
	adjust_tcp(tcp, offset, is_last);

	/* The pseudo-header in the field has the whole frame's length, which gives way to ours. */
	uint64_t sum = (uint64_t)htobe16((uint16_t) ~(segmenter->size - start)) +
		       htobe16((uint16_t)(size - start));

	sum += checksum_copy(to + header_size, segmenter->bytes + header_size + offset,
			     size - header_size);
	tcp->checksum = checksum_finish(sum + checksum_sum(tcp, header_size - start));
	segmenter->segments_done++;
	return !is_last;
}

bool segmenter_write(struct segmenter *segmenter, uint8_t *to)
{
	if (segmenter->segment_size)
		return write_segment(segmenter, to);
	if (segmenter->checksum_place)
		write_with_checksum(segmenter, to);
	else
		memcpy(to, segmenter->bytes, segmenter->size);
	return false;
}
