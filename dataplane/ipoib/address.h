/* IPoIB's link-layer addresses and multicast GIDs, and the MACs that stand for them. */
#pragma once

#include "dataplane/wire/ethernet.h"

struct ipoib_address {
	be32_t flags_qpn; /* the top two flags offer connected mode, which we lack */
	union ib_gid gid;
} WIRE;
static_assert(sizeof(struct ipoib_address) == 20, "RFC 4391, section 9.1.1");

/* A reserved flag, which other interfaces ignore. It marks a port whose GIDs are IP addresses. */
#define IPOIB_FLAG_ROCE UINT32_C(0x01000000)

static inline uint32_t ipoib_address_qpn(const struct ipoib_address *address)
{
	return be32toh(address->flags_qpn) & IB_24_BITS;
}

static inline bool mac_is_multicast(struct mac mac)
{
	return mac.bytes[0] & 1;
}

static inline uint64_t mac_to_number(struct mac mac)
{
	uint64_t number = 0;

	for (unsigned i = 0; i < ETH_ALEN; i++)
		number = number << 8 | mac.bytes[i];
	return number;
}

#define MAC_BROADCAST_NUMBER UINT64_C(0xffffffffffff)

/* The MAC of a port's own interface, under which every other interface sees it too. */
struct mac ipoib_mac_for_guid(uint64_t port_guid);
/* For a sender that has not told us its GID. */
struct mac ipoib_mac_for_stranger(uint16_t lid, uint32_t qpn);
struct mac ipoib_mac_for_mgid(const union ib_gid *mgid);

/* The link-local address that RFC 4391 gives a port's interface. */
struct in6_addr ipoib_link_local_for_guid(uint64_t port_guid);

#define IPOIB_ALL_NODES ((struct in6_addr){ .s6_addr = { 0xff, 0x02, [15] = 0x01 } })

/* The group in which neighbour discovery asks for an address. */
struct in6_addr ipoib_solicited_node(const struct in6_addr *address);

/* The group 255.255.255.255 is the partition's broadcast group. */
union ib_gid ipoib_mgid_for_group(const struct in6_addr *group, uint16_t pkey);
/* One of the groups that have that MGID, if any has. */
struct in6_addr ipoib_group_for_mgid(const union ib_gid *mgid);
