/* The IP and UDP headers, at any alignment. */
#pragma once

#include <netinet/in.h>

#include "dataplane/wire/headers.h"

struct ipv4_header {
	uint8_t version_length, tos;
	be16_t total_length, id, fragment;
	uint8_t ttl, protocol;
	be16_t checksum;
	be32_t source, destination;
} WIRE;
static_assert(sizeof(struct ipv4_header) == 20, "RFC 791");

enum {
	IPV4_DONT_FRAGMENT = 0x4000,
	IPV4_MORE = 0x2000,
	IPV4_MORE_OR_OFFSET = 0x3fff,
};

static inline unsigned ipv4_header_size(const struct ipv4_header *header)
{
	return 4u * (header->version_length & 0xf);
}

struct ipv6_header {
	be32_t version_class_flow;
	be16_t payload_length;
	uint8_t next_header, hop_limit;
	struct in6_addr source, destination;
} WIRE;
static_assert(sizeof(struct ipv6_header) == 40, "RFC 8200");

enum {
	IPV6_EXTENSION_UNIT = 8
};

/* Where both versions meet, an IPv4 address is kept in its IPv6 form, ::ffff:a.b.c.d. */
static inline struct in6_addr ip_map_ipv4(be32_t address)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htobe32(0xffff), address } };
}

struct udp_header {
	be16_t source_port, destination_port, length, checksum;
} WIRE;
static_assert(sizeof(struct udp_header) == 8, "RFC 768");

/* What the IPv6 form of an IPv4 address adds to its prefix. */
enum {
	IP_MAPPED_PREFIX_BITS = 96
};

static inline bool ip_share_prefix(const struct in6_addr *a, const struct in6_addr *b,
				   unsigned bits)
{
	for (unsigned bit = 0; bit < bits; bit++)
		if ((a->s6_addr[bit / 8] ^ b->s6_addr[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}
