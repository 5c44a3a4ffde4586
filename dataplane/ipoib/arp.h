/* ARP with Ethernet's 6-byte addresses, with IPoIB's 20-byte ones, and from each to the other. */
#pragma once

#include <stddef.h>

#include "dataplane/ipoib/address.h"

struct arp_header {
	be16_t hardware, protocol;
	uint8_t hardware_size, protocol_size;
	be16_t operation;
} WIRE;

struct arp_ethernet {
	struct arp_header header;
	struct mac sender;
	be32_t sender_ip;
	struct mac target;
	be32_t target_ip;
} WIRE;
static_assert(sizeof(struct arp_ethernet) == 28, "RFC 826");

struct arp_ipoib {
	struct arp_header header;
	struct ipoib_address sender;
	be32_t sender_ip;
	struct ipoib_address target;
	be32_t target_ip;
} WIRE;
static_assert(sizeof(struct arp_ipoib) == 56, "RFC 4391, section 9.2");

/* NULL unless the bytes are ARP for IPv4 on that kind of link. */
const struct arp_ethernet *arp_parse_ethernet(const uint8_t *bytes, size_t size);
const struct arp_ipoib *arp_parse_ipoib(const uint8_t *bytes, size_t size);

/* A `target` of NULL is one that is not known, as in a request. */
struct arp_ipoib arp_to_ipoib(const struct arp_ethernet *arp, const struct ipoib_address *sender,
			      const struct ipoib_address *target);
struct arp_ethernet arp_to_ethernet(const struct arp_ipoib *arp);
