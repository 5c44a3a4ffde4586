/* What an IPoIB interface counts. Every drop has a name. */
#pragma once

#include <stdbool.h>

enum ipoib_counter {
	/* Frames cross to and from the outside, and one may stand for many packets on the wire. */
	IPOIB_XMIT_FRAMES,
	IPOIB_XMIT_PACKETS,
	IPOIB_XMIT_BYTES,
	IPOIB_RCV_FRAMES,
	IPOIB_RCV_PACKETS,
	IPOIB_RCV_BYTES,
	IPOIB_PATH_QUERIES,
	IPOIB_JOINS,
	IPOIB_JOIN_FAILURES,
	IPOIB_LEAVES,
	IPOIB_REPORTS_IGNORED,

	/* Frames from the outside. */
	IPOIB_DROP_BAD_FRAME,
	IPOIB_DROP_BAD_OFFLOAD,
	IPOIB_DROP_NOT_IP,
	IPOIB_DROP_TOO_LONG,
	IPOIB_DROP_UNKNOWN_MAC,
	IPOIB_DROP_NO_PATH,
	IPOIB_DROP_NO_GROUP,
	IPOIB_DROP_NOT_UNICAST,
	IPOIB_DROP_BACKLOG_FULL,
	IPOIB_DROP_LINK_RESET,
	/* Packets from the fabric. */
	IPOIB_DROP_BAD_PACKET,
	IPOIB_DROP_UNKNOWN_TYPE,
	IPOIB_DROP_NEIGHBORS_FULL,
	IPOIB_DROP_NOT_TAKEN,
	IPOIB_COUNTER_COUNT,
};

/* What a function that returns the reason for a drop returns when there is none. */
#define IPOIB_NO_DROP ((enum ipoib_counter)0)

struct ipoib_counter_info {
	const char *name;
	const char *meaning; /* of a drop, it completes "it was dropped because ..." */
};

extern const struct ipoib_counter_info ipoib_counter_info[IPOIB_COUNTER_COUNT];

static inline bool ipoib_counter_is_drop(enum ipoib_counter counter)
{
	return counter >= IPOIB_DROP_BAD_FRAME;
}
