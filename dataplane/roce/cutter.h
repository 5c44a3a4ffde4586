/*
 * Hands an Ethernet frame to IPoIB, in pieces that fit its MTU. The outside's MTU is larger, for
 * RoCE's sake, and telling the outside of a smaller one by ICMP would stop its RoCE packets too.
 */
#pragma once

#include "dataplane/ipoib/inet.h"

/* Zeroed at first. */
struct cutter {
	const uint8_t *frame;
	size_t size;
	unsigned offset; /* how much of the data has gone in fragments */
	uint32_t frames; /* numbers IPv6 packets, for their fragments */
};

struct cut {
	size_t size;
	bool was_needed, is_last;
};

/* The frame has a whole Ethernet header, and lasts until its last piece has been written. */
void cutter_start(struct cutter *cutter, const uint8_t *frame, size_t size);
/* Writes the next piece behind a virtio_net_hdr. What cannot be cut is left for IPoIB to refuse. */
struct cut cutter_next(struct cutter *cutter, uint8_t *to, unsigned mtu);
