/* Ethernet's headers, and what a router reads and rewrites of the IP packet behind them. */
#pragma once

#include <net/ethernet.h>
#include <stddef.h>

#include "dataplane/wire/ip.h"

struct mac {
	uint8_t bytes[ETH_ALEN];
} WIRE;

struct ethernet_header {
	struct mac destination, source;
	be16_t type;
} WIRE;
static_assert(sizeof(struct ethernet_header) == ETH_HLEN, "with no VLAN tag");

enum {
	/* A frame's size leaves out its FCS, the preamble and the gap, which still take time. */
	ETHERNET_WIRE_OVERHEAD = ETH_FCS_LEN + 8 + 12,
	ETHERNET_PRIORITIES = 8,
};

/* Priority flow control (IEEE 802.1Qbb). */
struct pfc_frame {
	struct ethernet_header link;
	be16_t opcode, priorities;
	be16_t quanta[ETHERNET_PRIORITIES]; /* of 512 bit times; 0 ends a pause */
	uint8_t padding[26];
} WIRE;
static_assert(sizeof(struct pfc_frame) == ETH_ZLEN, "the shortest frame");

struct pfc_frame pfc_frame_for(struct mac source, unsigned priority, bool pauses);
/* NULL for any other frame. */
const struct pfc_frame *pfc_frame_parse(const uint8_t *frame, size_t size);

/*
 * Tells a frame from an InfiniBand packet, of those that nodes make. Where an LRH has its version,
 * which is 0, a MAC has the bits for "locally administered" and "group", and ours have either.
 */
static inline bool ethernet_is_frame(const uint8_t *bytes)
{
	return bytes[0] & 3;
}

/* For IP with no options. */
static inline unsigned ethernet_udp_payload_offset(const uint8_t *frame)
{
	bool is_ipv4 = ((const struct ethernet_header *)frame)->type == htobe16(ETHERTYPE_IP);

	return ETH_HLEN + (is_ipv4 ? sizeof(struct ipv4_header) : sizeof(struct ipv6_header)) +
	       sizeof(struct udp_header);
}

/* The two lowest bits of a traffic class (RFC 3168). */
enum ip_ecn {
	IP_ECN_NOT_CAPABLE = 0,
	IP_ECN_CAPABLE = 2,
	IP_ECN_CONGESTED = 3,
	IP_ECN_MASK = 3,
};

enum {
	/* A priority is the top three bits of the DSCP. */
	IP_PRIORITY_SHIFT = 5
};

/* IPv4's addresses are in their IPv6 form. */
struct ip_flow {
	struct in6_addr source, destination;
	be32_t ports; /* 0 unless it is TCP or UDP, and no fragment */
	uint8_t protocol, traffic_class, hop_limit;
};

/* False unless the frame has a whole IPv4 or IPv6 header. */
bool ethernet_read_flow(struct ip_flow *flow, const uint8_t *frame, size_t size);
/* For a frame that has passed that. It keeps IPv4's checksum right. */
void ethernet_rewrite_ip(uint8_t *frame, uint8_t traffic_class, uint8_t hop_limit);
