#include "dataplane/ipoib/address.h"

#include <string.h>

#include "dataplane/base/rng.h"

enum {
	/* First bytes of locally administered unicast MACs. */
	MAC_FROM_GUID = 0x02,
	MAC_FROM_LID = 0x06,

	MGID_TRANSIENT_LINK_LOCAL = 0xff12,
	MGID_SIGNATURE_IPV4 = 0x401b,
	MGID_SIGNATURE_IPV6 = 0x601b,
	MGID_GROUP_OFFSET = 6,

	EUI64_UNIVERSAL = 0x02,
};

static struct mac mac_from_number(uint64_t number)
{
	struct mac mac;

	for (unsigned i = ETH_ALEN; i--; number >>= 8)
		mac.bytes[i] = (uint8_t)number;
	return mac;
}

/*
 * A GUID is a vendor's 24 bits and a serial number's 40. Two ports of one vendor never share a
 * MAC, and the last three bytes are the GUID's.
 */
struct mac ipoib_mac_for_guid(uint64_t port_guid)
{
	struct rng vendor = { port_guid >> 40 };
	uint64_t serial = port_guid & ((UINT64_C(1) << 40) - 1);

	return mac_from_number((uint64_t)MAC_FROM_GUID << 40 |
			       (serial ^ (rng_next(&vendor) & 0xffff) << 24));
}

struct mac ipoib_mac_for_stranger(uint16_t lid, uint32_t qpn)
{
	return mac_from_number((uint64_t)MAC_FROM_LID << 40 | (uint64_t)lid << 24 | qpn);
}

/* RFC 1112 and RFC 2464 take fewer of a group's bits than an MGID keeps. */
struct mac ipoib_mac_for_mgid(const union ib_gid *mgid)
{
	uint32_t group = (uint32_t)be64toh(mgid->guid);

	if ((uint16_t)(be64toh(mgid->prefix) >> 32) == MGID_SIGNATURE_IPV6)
		return mac_from_number(UINT64_C(0x333300000000) | group);
	if (group == INADDR_BROADCAST)
		return mac_from_number(MAC_BROADCAST_NUMBER);
	return mac_from_number(UINT64_C(0x01005e000000) | (group & 0x7fffff));
}

struct in6_addr ipoib_link_local_for_guid(uint64_t port_guid)
{
	struct in6_addr address = { .s6_addr = { 0xfe, 0x80 } };
	be64_t identifier = htobe64(port_guid);

	memcpy(&address.s6_addr[8], &identifier, sizeof(identifier));
	address.s6_addr[8] |= EUI64_UNIVERSAL;
	return address;
}

/* RFC 4291, section 2.7.1. */
struct in6_addr ipoib_solicited_node(const struct in6_addr *address)
{
	struct in6_addr group = { .s6_addr = { 0xff, 0x02, [11] = 0x01, 0xff } };

	memcpy(&group.s6_addr[13], &address->s6_addr[13], 3);
	return group;
}

/* RFC 4391, section 4. Full and limited members of a partition share their groups. */
static union ib_gid make_mgid(uint16_t signature, uint16_t pkey, uint32_t group)
{
	return (union ib_gid){
		.prefix = htobe64((uint64_t)MGID_TRANSIENT_LINK_LOCAL << 48 |
				  (uint64_t)signature << 32 |
				  (uint64_t)(pkey | IB_PKEY_FULL_MEMBER) << 16),
		.guid = htobe64(group),
	};
}

/* An MGID keeps 28 bits of an IPv4 group and 80 of an IPv6 group, whose scope is lost. */
union ib_gid ipoib_mgid_for_group(const struct in6_addr *group, uint16_t pkey)
{
	uint32_t ipv4 = be32toh(group->s6_addr32[3]);

	if (IN6_IS_ADDR_V4MAPPED(group))
		return make_mgid(MGID_SIGNATURE_IPV4, pkey,
				 ipv4 == INADDR_BROADCAST ? ipv4 : ipv4 & 0x0fffffff);

	union ib_gid mgid = make_mgid(MGID_SIGNATURE_IPV6, pkey, 0);

	memcpy(&mgid.raw[MGID_GROUP_OFFSET], &group->s6_addr[MGID_GROUP_OFFSET],
	       sizeof(mgid) - MGID_GROUP_OFFSET);
	return mgid;
}

struct in6_addr ipoib_group_for_mgid(const union ib_gid *mgid)
{
	struct in6_addr group = IPOIB_ALL_NODES;

	if ((uint16_t)(be64toh(mgid->prefix) >> 32) == MGID_SIGNATURE_IPV4)
		return ip_map_ipv4(htobe32((uint32_t)be64toh(mgid->guid) | INADDR_UNSPEC_GROUP));
	memcpy(&group.s6_addr[MGID_GROUP_OFFSET], &mgid->raw[MGID_GROUP_OFFSET],
	       sizeof(group) - MGID_GROUP_OFFSET);
	return group;
}
