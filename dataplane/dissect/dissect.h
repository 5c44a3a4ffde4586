/* Finds the layers of any packet, however damaged, for the filter and for descriptions. */
#pragma once

#include "dataplane/wire/ethernet.h"
#include "dataplane/wire/flow_control.h"
#include "dataplane/wire/frame.h"

/* A layer is present only if its fixed header lies wholly inside the packet. */
enum layer {
	LAYER_FLOW_CONTROL = 1 << 0,
	LAYER_MALFORMED = 1 << 1,
	LAYER_LRH = 1 << 2,
	LAYER_MULTICAST = 1 << 3,
	LAYER_GRH = 1 << 4,
	LAYER_BTH = 1 << 5,
	LAYER_RC = 1 << 6,
	LAYER_UC = 1 << 7,
	LAYER_UD = 1 << 8,
	LAYER_MAD = 1 << 9,
	LAYER_SMP = 1 << 10,
	LAYER_SA = 1 << 11,
	LAYER_PERF = 1 << 12,
	LAYER_CM = 1 << 13,
	LAYER_IPOIB = 1 << 14,
	LAYER_ARP = 1 << 15,
	LAYER_IPV4 = 1 << 16,
	LAYER_IPV6 = 1 << 17,
	LAYER_ICMP = 1 << 18,
	LAYER_ICMPV6 = 1 << 19,
	LAYER_TCP = 1 << 20,
	LAYER_UDP = 1 << 21,
	LAYER_REDUCE = 1 << 22,	  /* numbers, or the MADs of members */
	LAYER_ETHERNET = 1 << 23, /* in place of the LRH. With LAYER_FLOW_CONTROL, it is PFC */
	LAYER_CNP = 1 << 24,
};

struct dissected_mad {
	uint8_t class, method;
	uint16_t attribute;
	uint16_t status; /* without a directed route's direction bit */
	uint32_t modifier;
	uint64_t transaction;
	const uint8_t *path; /* a directed route's exit ports, else NULL */
	unsigned hop_count;
};

/* IPv4, IPv6, or the protocol addresses of ARP. */
struct dissected_ip {
	const uint8_t *source, *destination;
	uint16_t arp_operation;
	uint8_t protocol;
	bool later_fragment;
	const uint8_t *payload;
	unsigned payload_size;
};

/* Only the members of the layers that are present have values. */
struct dissection {
	unsigned layers; /* enum layer */
	size_t size;
	enum frame_fault fault;
	struct frame frame;		  /* `extensions` and `payload` only without a fault */
	struct flow_control flow_control; /* of PFC, `fccl` is the length of the pause */
	struct ip_flow flow;		  /* of Ethernet; zeroed unless it is IP */
	struct dissected_mad mad;
	struct dissected_ip ip;
};

void dissect(struct dissection *packet, const uint8_t *bytes, size_t size);

/* ICMP, TCP and UDP headers are not aligned in a packet. */
static inline uint16_t dissect_16(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t dissect_32(const uint8_t *bytes)
{
	return (uint32_t)dissect_16(bytes) << 16 | dissect_16(bytes + 2);
}
