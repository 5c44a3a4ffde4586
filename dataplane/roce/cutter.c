/* TCP is left to IPoIB's segmentation. The rest is fragmented, as its own sender might have. */
#include "dataplane/roce/cutter.h"

#include <glib.h>
#include <string.h>

enum {
	FRAGMENT_UNIT = 8,
	IPV6_MORE = 1,
};

struct ipv6_fragment {
	uint8_t next_header, reserved;
	be16_t offset_more;
	be32_t id;
} WIRE;
static_assert(sizeof(struct ipv6_fragment) == 8, "RFC 8200, section 4.5");

void cutter_start(struct cutter *cutter, const uint8_t *frame, size_t size)
{
	*cutter = (struct cutter){ .frame = frame, .size = size, .frames = cutter->frames + 1 };
}

static struct cut write_whole(const struct cutter *cutter, uint8_t *to)
{
	memcpy(to + sizeof(struct virtio_net_hdr), cutter->frame, cutter->size);
	return (struct cut){ .size = sizeof(struct virtio_net_hdr) + cutter->size,
			     .is_last = true };
}

/* Segments get new checksums, which must not hide a wrong one. */
static bool is_sound_tcp(const struct inet_packet *packet)
{
	unsigned size = packet->size - packet->transport;

	return packet->protocol == IPPROTO_TCP && size >= TCP_HEADER_MAX &&
	       !checksum_finish(inet_pseudo_sum(packet) +
				checksum_sum(packet->bytes + packet->transport, size));
}

static struct cut write_for_segmentation(const struct cutter *cutter, uint8_t *to,
					 const struct inet_packet *packet, unsigned mtu)
{
	struct cut cut = write_whole(cutter, to);
	struct outside_header *header = (struct outside_header *)to;
	struct tcp_header *tcp = (struct tcp_header *)(to + sizeof(*header) + packet->transport);

	header->offload = (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = packet->is_ipv6 ? VIRTIO_NET_HDR_GSO_TCPV6 : VIRTIO_NET_HDR_GSO_TCPV4,
		.gso_size = (uint16_t)(mtu - packet->transport - tcp_header_size(tcp)),
		.csum_start = (uint16_t)(ETH_HLEN + packet->transport),
		.csum_offset = offsetof(struct tcp_header, checksum),
	};
	tcp->checksum = checksum_fold(inet_pseudo_sum(packet));
	cut.was_needed = true;
	return cut;
}

/* Where the data starts. A packet may be a fragment already. */
static unsigned data_offset(const struct inet_packet *packet)
{
	if (!packet->is_ipv6)
		return packet->transport;

	bool is_fragment =
		((const struct ipv6_header *)packet->bytes)->next_header == IPPROTO_FRAGMENT;

	return sizeof(struct ipv6_header) + (is_fragment ? sizeof(struct ipv6_fragment) : 0);
}

static void write_ipv4_header(const struct cutter *cutter, uint8_t *to,
			      const struct inet_packet *packet, bool is_last)
{
	struct ipv4_header *header = memcpy(to, packet->bytes, packet->transport);
	unsigned fragment = be16toh(header->fragment) + cutter->offset / FRAGMENT_UNIT;

	header->fragment = htobe16((uint16_t)(fragment | (is_last ? 0 : IPV4_MORE)));
}

static void write_ipv6_header(const struct cutter *cutter, uint8_t *to,
			      const struct inet_packet *packet, bool is_last)
{
	struct ipv6_header *header = memcpy(to, packet->bytes, data_offset(packet));
	struct ipv6_fragment *fragment = (struct ipv6_fragment *)(header + 1);

	if (header->next_header != IPPROTO_FRAGMENT)
		*fragment = (struct ipv6_fragment){ .next_header = header->next_header,
						    .id = htobe32(cutter->frames) };
	header->next_header = IPPROTO_FRAGMENT;
	fragment->offset_more =
		htobe16((uint16_t)((be16toh(fragment->offset_more) + cutter->offset) |
				   (is_last ? 0 : IPV6_MORE)));
}

static struct cut write_fragment(struct cutter *cutter, uint8_t *to,
				 const struct inet_packet *packet, unsigned mtu)
{
	uint8_t *ip = to + sizeof(struct outside_header);
	unsigned header_size = packet->is_ipv6
				       ? sizeof(struct ipv6_header) + sizeof(struct ipv6_fragment)
				       : packet->transport;
	unsigned start = data_offset(packet) + cutter->offset;
	unsigned size =
		MIN(packet->size - start, (mtu - header_size) / FRAGMENT_UNIT * FRAGMENT_UNIT);
	bool is_last = start + size == packet->size;

	memcpy(ip - ETH_HLEN, cutter->frame, ETH_HLEN);
	if (packet->is_ipv6)
		write_ipv6_header(cutter, ip, packet, is_last);
	else
		write_ipv4_header(cutter, ip, packet, is_last);
	memcpy(ip + header_size, packet->bytes + start, size);
	inet_set_size(ip, packet->is_ipv6, header_size + size);
	cutter->offset += size;
	return (struct cut){ sizeof(struct outside_header) + header_size + size, true, is_last };
}

/* IPv6 headers that every fragment would have to repeat are not handled. */
static bool can_cut(const struct cutter *cutter, struct inet_packet *packet, unsigned mtu)
{
	uint16_t type = be16toh(((const struct ethernet_header *)cutter->frame)->type);

	if ((type != ETHERTYPE_IP && type != ETHERTYPE_IPV6) ||
	    !inet_parse(packet, type == ETHERTYPE_IPV6, cutter->frame + ETH_HLEN,
			cutter->size - ETH_HLEN))
		return false;
	if (packet->is_ipv6 && (packet->transport != sizeof(struct ipv6_header) ||
				packet->protocol == IPPROTO_ROUTING))
		return false;
	return mtu > packet->transport + TCP_HEADER_MAX && (packet->size > mtu || cutter->offset);
}

struct cut cutter_next(struct cutter *cutter, uint8_t *to, unsigned mtu)
{
	struct inet_packet packet;

	memset(to, 0, sizeof(struct virtio_net_hdr));
	if (!can_cut(cutter, &packet, mtu))
		return write_whole(cutter, to);
	if (is_sound_tcp(&packet))
		return write_for_segmentation(cutter, to, &packet, mtu);
	return write_fragment(cutter, to, &packet, mtu);
}
