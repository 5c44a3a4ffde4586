/* The Ethernet, IPoIB and TCP headers, at any alignment, and the door for IP packets. */
#pragma once

#include <linux/virtio_net.h>

#include "dataplane/ipoib/address.h"
#include "dataplane/wire/checksum.h"
#include "dataplane/wire/ip.h"

/* What precedes a packet on the outside. Its virtio fields are in the machine's byte order. */
struct outside_header {
	struct virtio_net_hdr offload;
	struct mac destination, source;
	be16_t type;
} WIRE;
static_assert(sizeof(struct outside_header) == 24, "10 bytes of virtio and 14 of Ethernet");

/* What precedes it in the fabric. */
struct ipoib_header {
	be16_t type, reserved;
} WIRE;

struct tcp_header {
	be32_t ports, sequence, acknowledgement;
	uint8_t data_offset, flags;
	be16_t window, checksum, urgent;
} WIRE;
static_assert(sizeof(struct tcp_header) == 20, "RFC 9293");

enum {
	TCP_FIN = 0x01,
	TCP_PSH = 0x08,
	TCP_ACK = 0x10,
	TCP_ECE = 0x40,
	TCP_CWR = 0x80,
	TCP_HEADER_MAX = 60,
};

static inline unsigned tcp_header_size(const struct tcp_header *tcp)
{
	return 4u * (tcp->data_offset >> 4);
}

/* An IP packet whose lengths have been checked. */
struct inet_packet {
	const uint8_t *bytes;
	unsigned size;	    /* without any padding after it */
	unsigned transport; /* the offset of what `protocol` names */
	uint8_t protocol;   /* IPPROTO_FRAGMENT for any fragment */
	bool is_ipv6;
};

/* False if it is cut short, or of the other version. */
bool inet_parse(struct inet_packet *packet, bool is_ipv6, const uint8_t *bytes, size_t size);

/* An IPv4 destination comes in its IPv6 form. */
struct in6_addr inet_destination(const struct inet_packet *packet);
bool inet_is_multicast(const struct in6_addr *address);

/* The sum of the pseudo-header of a packet that has no routing header. */
uint64_t inet_pseudo_sum(const struct inet_packet *packet);

/* What belongs in its TCP or ICMPv6 checksum, if that is 0; and 0 if that is right. */
be16_t inet_transport_checksum(const struct inet_packet *packet);

/* Sets the length in an IP header, and for IPv4 the checksum. */
void inet_set_size(uint8_t *header, bool is_ipv6, unsigned size);
