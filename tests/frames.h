/* Frames as a kernel gives them to a TAP device, built byte by byte and summed the slow way. */
#pragma once

#include <arpa/inet.h>
#include <glib.h>
#include <sys/uio.h>

#include "dataplane/base/rng.h"
#include "dataplane/ipoib/inet.h"

enum {
	FRAME_IP = sizeof(struct outside_header), /* where the packet starts */
	FRAME_TCP_SIZE = 32,			  /* with a timestamp option */
};

static inline void put16(uint8_t *at, unsigned value)
{
	at[0] = (uint8_t)(value >> 8);
	at[1] = (uint8_t)value;
}

static inline unsigned get16(const uint8_t *at)
{
	return (unsigned)at[0] << 8 | at[1];
}

static inline unsigned naive_sum(unsigned sum, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		sum += i % 2 ? bytes[i] : (unsigned)bytes[i] << 8;
		sum = (sum & 0xffff) + (sum >> 16);
	}
	return sum;
}

static inline unsigned ip_header_size(const uint8_t *ip)
{
	return ip[0] >> 4 == 6 ? 40 : 20;
}

static inline unsigned naive_pseudo_sum(const uint8_t *ip, size_t size)
{
	bool is_ipv6 = ip[0] >> 4 == 6;
	uint8_t rest[4] = { 0, ip[is_ipv6 ? 6 : 9] };

	put16(rest + 2, (unsigned)size - ip_header_size(ip));
	return naive_sum(naive_sum(0, rest, 4), ip + (is_ipv6 ? 8 : 12), is_ipv6 ? 32 : 8);
}

/* 0xffff if the transport's checksum is right. */
static inline unsigned naive_transport_sum(const uint8_t *ip, size_t size)
{
	return naive_sum(naive_pseudo_sum(ip, size), ip + ip_header_size(ip),
			 size - ip_header_size(ip));
}

static inline void fill_randomly(struct rng *rng, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)rng_next(rng);
}

static inline struct outside_header *frame_header(const GByteArray *frame)
{
	return (struct outside_header *)frame->data;
}

static inline uint8_t *frame_transport(const GByteArray *frame)
{
	return frame->data + FRAME_IP + ip_header_size(frame->data + FRAME_IP);
}

static inline GByteArray *frame_new(uint16_t type, unsigned size)
{
	GByteArray *frame = g_byte_array_new_take(g_malloc0(FRAME_IP + size), FRAME_IP + size);

	frame_header(frame)->type = htobe16(type);
	return frame;
}

static inline GByteArray *frame_gather(const struct iovec *pieces, unsigned count)
{
	GByteArray *frame = g_byte_array_new();

	for (unsigned i = 0; i < count; i++)
		g_byte_array_append(frame, pieces[i].iov_base, (unsigned)pieces[i].iov_len);
	return frame;
}

/* Of either version, with `size` zeros after the IP header. */
static inline GByteArray *frame_ip(const char *from, const char *to, uint8_t protocol,
				   unsigned size)
{
	bool is_ipv6 = strchr(to, ':');
	GByteArray *frame =
		frame_new(is_ipv6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP, (is_ipv6 ? 40 : 20) + size);
	uint8_t *ip = frame->data + FRAME_IP;

	if (is_ipv6) {
		memcpy(ip, (uint8_t[]){ 0x60, 0, 0, 0, 0, 0, protocol, 255 }, 8);
		put16(ip + 4, size);
		inet_pton(AF_INET6, from, ip + 8);
		inet_pton(AF_INET6, to, ip + 24);
		return frame;
	}
	memcpy(ip, (uint8_t[]){ 0x45, 0, 0, 0, 0xff, 0xfe, 0x40, 0, 64, protocol }, 10);
	put16(ip + 2, 20 + size);
	inet_pton(AF_INET, from, ip + 12);
	inet_pton(AF_INET, to, ip + 16);
	put16(ip + 10, ~naive_sum(0, ip, 20));
	return frame;
}

static inline void frame_leave_checksum(GByteArray *frame, uint16_t offset)
{
	uint8_t *transport = frame_transport(frame);

	frame_header(frame)->offload = (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.csum_start = (uint16_t)(transport - frame->data - sizeof(struct virtio_net_hdr)),
		.csum_offset = offset,
	};
	put16(transport + offset, naive_pseudo_sum(frame->data + FRAME_IP, frame->len - FRAME_IP));
}

static inline GByteArray *frame_udp(const char *from, const char *to, unsigned size, uint8_t fill)
{
	GByteArray *frame = frame_ip(from, to, IPPROTO_UDP, 8 + size);
	uint8_t *udp = frame_transport(frame);

	put16(udp, 50000);
	put16(udp + 2, 50001);
	put16(udp + 4, 8 + size);
	memset(udp + 8, fill, size);
	frame_leave_checksum(frame, 6);
	return frame;
}

struct tcp_spec {
	const char *from, *to;
	uint16_t port;
	uint32_t sequence;
	uint8_t flags;
	unsigned size, segment_size;
};

static inline GByteArray *frame_tcp(struct rng *rng, struct tcp_spec spec)
{
	GByteArray *frame = frame_ip(spec.from, spec.to, IPPROTO_TCP, FRAME_TCP_SIZE + spec.size);
	struct outside_header *header = frame_header(frame);
	uint8_t *tcp = frame_transport(frame);

	put16(tcp, 50000u + spec.port);
	put16(tcp + 2, 49999);
	put16(tcp + 4, spec.sequence >> 16);
	put16(tcp + 6, spec.sequence);
	memcpy(tcp + 11, (uint8_t[]){ 1, FRAME_TCP_SIZE << 2, TCP_ACK | spec.flags, 0xff }, 4);
	memcpy(tcp + 20, (uint8_t[]){ 1, 1, 8, 10 }, 4);
	fill_randomly(rng, tcp + 24, 8 + spec.size);
	frame_leave_checksum(frame, 16);
	header->offload.gso_type =
		strchr(spec.to, ':') ? VIRTIO_NET_HDR_GSO_TCPV6 : VIRTIO_NET_HDR_GSO_TCPV4;
	header->offload.gso_size = (uint16_t)spec.segment_size;
	header->offload.hdr_len = header->offload.csum_start + FRAME_TCP_SIZE;
	return frame;
}

static inline GByteArray *frame_icmpv6(const char *from, const char *to, const uint8_t *message,
				       unsigned size)
{
	GByteArray *frame = frame_ip(from, to, IPPROTO_ICMPV6, size);

	memcpy(frame_transport(frame), message, size);
	put16(frame_transport(frame) + 2, ~naive_transport_sum(frame->data + FRAME_IP, 40 + size));
	return frame;
}

/* A neighbour solicitation (135) or advertisement (136) that gives its sender's MAC. */
static inline GByteArray *frame_discovery(const char *from, const char *to, uint8_t type,
					  const char *target, struct mac mac)
{
	uint8_t message[32] = { type, [24] = type == 135 ? 1 : 2, 1 };

	inet_pton(AF_INET6, target, message + 8);
	memcpy(message + 26, &mac, sizeof(mac));
	return frame_icmpv6(from, to, message, sizeof(message));
}

/* An IGMPv3 or MLDv2 report with one record. `source` may be NULL. */
static inline GByteArray *frame_report(const char *group, uint8_t type, const char *source)
{
	bool is_ipv6 = strchr(group, ':');
	unsigned address_size = is_ipv6 ? 16 : 4, size = 12 + address_size * (source ? 2 : 1);
	uint8_t message[44] = { is_ipv6 ? 143 : 0x22, [7] = 1, type, [11] = source != NULL };

	inet_pton(is_ipv6 ? AF_INET6 : AF_INET, group, message + 12);
	if (source)
		inet_pton(is_ipv6 ? AF_INET6 : AF_INET, source, message + 12 + address_size);
	if (is_ipv6)
		return frame_icmpv6("fe80::1", "ff02::16", message, size);

	GByteArray *frame = frame_ip("198.18.0.1", "224.0.0.22", IPPROTO_IGMP, size);

	put16(message + 2, ~naive_sum(0, message, size));
	memcpy(frame_transport(frame), message, size);
	return frame;
}

/* Changes a few bytes, most often in the headers, and sometimes cuts the frame short. */
static inline void frame_damage(struct rng *rng, GByteArray *frame)
{
	for (unsigned left = 1 + rng_below(rng, 3); left; left--)
		frame->data[rng_below(rng, MIN(frame->len, 112))] =
			(uint8_t)(rng_next(rng) >> rng_below(rng, 2) * 60);
	if (!rng_below(rng, 4))
		g_byte_array_set_size(frame, 1 + rng_below(rng, frame->len));
}

/* Throws away a queue's frames, and returns how many that was. */
static inline unsigned frames_drain(GQueue *frames)
{
	unsigned count = frames->length;

	g_queue_clear_full(frames, (GDestroyNotify)g_byte_array_unref);
	return count;
}
