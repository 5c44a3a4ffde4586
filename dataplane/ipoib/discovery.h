/* IPv6 neighbour discovery, whose link-layer options are 8 bytes outside and 24 in the fabric. */
#pragma once

#include "dataplane/ipoib/inet.h"

enum {
	DISCOVERY_HOP_LIMIT = 255, /* proves that no router passed it on */
	IPV6_VERSION = 6 << 28,
};

/* A solicitation or an advertisement. */
struct neighbor_message {
	struct ipv6_header ip;
	uint8_t type, code;
	be16_t checksum;
	be32_t flags;
	struct in6_addr target;
	uint8_t option_type, option_units;
	struct mac mac;
} WIRE;
static_assert(sizeof(struct neighbor_message) == 72, "RFC 4861, sections 4.3 and 4.4");

struct discovery_map {
	void *context;
	/* Going into the fabric: the address that a MAC stands for. */
	struct ipoib_address (*address_of)(void *context, struct mac mac);
	/* Coming out: an address that was named, perhaps that of the packet's own sender. */
	void (*heard)(void *context, const struct ipoib_address *address, bool is_sender);
};

bool discovery_is_message(const struct inet_packet *packet);
/* A solicitation, of `size` bytes. A probe for a duplicate has no source, and does not count. */
bool discovery_is_question(const struct neighbor_message *message, size_t size);
/* A proxy's advertisement. */
struct neighbor_message discovery_answer(const struct neighbor_message *asked, struct mac mac);

/*
 * Each writes the translated message with a new checksum, and returns its size. That is 0 if it
 * is malformed, does not fit, or had a wrong checksum that was not left to us (`is_unsummed`).
 */
unsigned discovery_to_ipoib(uint8_t *to, unsigned capacity, const struct inet_packet *packet,
			    bool is_unsummed, const struct discovery_map *map);
unsigned discovery_to_ethernet(uint8_t *to, unsigned capacity, const struct inet_packet *packet,
			       const struct discovery_map *map);
