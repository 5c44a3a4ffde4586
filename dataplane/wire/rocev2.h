/* RoCEv2 (annex A17): the transport headers and an ICRC of their own, in UDP over IPv4 or IPv6. */
#pragma once

#include "dataplane/wire/datagram.h"
#include "dataplane/wire/ip.h"

enum {
	ROCEV2_PORT = 4791,
	ROCEV2_SOURCE_PORT_MIN = 0xc000,
	ROCEV2_HOP_LIMIT = 64, /* where none is given */
	ROCEV2_CNP = 0x81,     /* in place of IB_CNP. It parses as ROCEV2_BAD_OPCODE */
};

/* An IPv4 address is in its IPv6 form, which is also its GID. */
struct rocev2_addresses {
	struct in6_addr source, destination;
};

/* What the IP and UDP headers say in place of a GRH. */
struct rocev2_route {
	struct rocev2_addresses addresses;
	uint8_t traffic_class, hop_limit;
	uint32_t flow_label; /* where IP has none, the UDP source port stands for it */
};

struct rocev2_packet {
	struct rocev2_route route;
	struct frame frame; /* with neither LRH nor GRH */
};

enum rocev2_fault {
	ROCEV2_SOUND,
	ROCEV2_OTHER, /* it is no whole IP packet for RoCE's port */
	ROCEV2_BAD_LENGTH,
	ROCEV2_BAD_HEADER,
	ROCEV2_BAD_ICRC,
	ROCEV2_BAD_OPCODE, /* the route and the BTH are still valid */
};

/* The door. `ip` is an IP header, of which `size` bytes are there; padding may end them. */
enum rocev2_fault rocev2_parse(struct rocev2_packet *packet, const uint8_t *ip, size_t size);
/* The same, but it reads nothing after the BTH, and so leaves the ICRC unchecked. */
enum rocev2_fault rocev2_parse_headers(struct rocev2_packet *packet, const uint8_t *ip,
				       size_t size);

/* From the BTH through the pad: what is the same in a native packet. */
static inline unsigned rocev2_transport_size(const struct frame *frame)
{
	return (unsigned)(frame->payload - (const uint8_t *)frame->bth) + frame->payload_size +
	       bth_pad(frame->bth);
}

static inline bool rocev2_is_ipv4(const struct rocev2_addresses *addresses)
{
	return IN6_IS_ADDR_V4MAPPED(&addresses->destination);
}

/* Writes the IP and UDP headers, and returns where the BTH goes. The ICRC comes after that. */
uint8_t *rocev2_write(uint8_t *ip, const struct rocev2_route *route, unsigned transport_size);

/* packet_write_route() for an address on Ethernet. The MACs are left to the port. */
uint8_t *rocev2_write_frame(uint8_t *frame, const struct ud_source *from,
			    const struct ud_address *to, unsigned size);

/* `size` runs from an IP header with no options through the ICRC, and includes a BTH. */
void rocev2_icrc_write(uint8_t *ip, size_t size);
bool rocev2_icrc_is_valid(const uint8_t *ip, size_t size);
