#include "dataplane/ipoib/arp.h"

#include <net/if_arp.h>
#include <string.h>

static struct arp_header make_header(uint16_t hardware, uint8_t hardware_size, be16_t operation)
{
	return (struct arp_header){
		.hardware = htobe16(hardware),
		.protocol = htobe16(ETHERTYPE_IP),
		.hardware_size = hardware_size,
		.protocol_size = sizeof(be32_t),
		.operation = operation,
	};
}

static bool has_header(const uint8_t *bytes, uint16_t hardware, uint8_t hardware_size)
{
	struct arp_header expected = make_header(hardware, hardware_size, 0);

	return !memcmp(bytes, &expected, offsetof(struct arp_header, operation));
}

const struct arp_ethernet *arp_parse_ethernet(const uint8_t *bytes, size_t size)
{
	const struct arp_ethernet *arp = (const struct arp_ethernet *)bytes;

	return size >= sizeof(*arp) && has_header(bytes, ARPHRD_ETHER, sizeof(arp->sender)) ? arp
											    : NULL;
}

const struct arp_ipoib *arp_parse_ipoib(const uint8_t *bytes, size_t size)
{
	const struct arp_ipoib *arp = (const struct arp_ipoib *)bytes;

	return size >= sizeof(*arp) && has_header(bytes, ARPHRD_INFINIBAND, sizeof(arp->sender))
		       ? arp
		       : NULL;
}

struct arp_ipoib arp_to_ipoib(const struct arp_ethernet *arp, const struct ipoib_address *sender,
			      const struct ipoib_address *target)
{
	return (struct arp_ipoib){
		.header = make_header(ARPHRD_INFINIBAND, sizeof(*sender), arp->header.operation),
		.sender = *sender,
		.sender_ip = arp->sender_ip,
		.target = target ? *target : (struct ipoib_address){ 0 },
		.target_ip = arp->target_ip,
	};
}

static struct mac mac_for(const struct ipoib_address *address)
{
	return address->gid.guid ? ipoib_mac_for_guid(be64toh(address->gid.guid))
				 : (struct mac){ 0 };
}

struct arp_ethernet arp_to_ethernet(const struct arp_ipoib *arp)
{
	return (struct arp_ethernet){
		.header = make_header(ARPHRD_ETHER, sizeof(struct mac), arp->header.operation),
		.sender = mac_for(&arp->sender),
		.sender_ip = arp->sender_ip,
		.target = mac_for(&arp->target),
		.target_ip = arp->target_ip,
	};
}
