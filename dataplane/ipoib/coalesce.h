/* Joins consecutive TCP segments into frames of up to 64 KiB, without copying their data. */
#pragma once

#include <sys/uio.h>

#include "dataplane/ipoib/inet.h"

enum {
	COALESCE_FLOWS = 8,
	COALESCE_SEGMENTS_MAX = 64,
};

/* A frame in the making. */
struct coalesce_flow {
	struct outside_header link;
	struct inet_packet first;
	unsigned header_size, segment_size, size, segment_count;
	uint8_t last_flags;
	struct iovec pieces[1 + COALESCE_SEGMENTS_MAX];
};

/* Zero it, and set `deliver`. */
struct coalescer {
	void (*deliver)(struct coalescer *coalescer, const struct iovec *pieces, unsigned count);
	bool joins_nothing;  /* for an outside without offloads */
	unsigned open_flows; /* a set of indices */
	unsigned next_victim;
	struct coalesce_flow flows[COALESCE_FLOWS];
};

/*
 * Takes any IP packet, and keeps the order within each flow. The bytes must last until
 * coalescer_flush(). A frame is marked as needing no check only if each segment passed it here.
 */
void coalescer_add(struct coalescer *coalescer, const struct outside_header *link,
		   const struct inet_packet *packet);
void coalescer_flush(struct coalescer *coalescer);
