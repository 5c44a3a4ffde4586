/* What a RoCE port counts. Every drop has a name. Its IPoIB interface counts the other traffic. */
#pragma once

#include <stdbool.h>

enum roce_counter {
	/* RoCEv2 packets into the fabric and out of it, and the bytes of their frames. */
	ROCE_XMIT_PACKETS,
	ROCE_XMIT_BYTES,
	ROCE_RCV_PACKETS,
	ROCE_RCV_BYTES,
	ROCE_PATH_QUERIES,
	ROCE_CREDIT_HOLDS,
	ROCE_IP_PACKETS_CUT,

	/* Frames from the outside. */
	ROCE_DROP_BAD_LENGTH,
	ROCE_DROP_BAD_HEADER,
	ROCE_DROP_BAD_ICRC,
	ROCE_DROP_BAD_OPCODE,
	ROCE_DROP_BAD_PKEY,
	ROCE_DROP_MANAGEMENT,
	ROCE_DROP_UNKNOWN_MAC,
	ROCE_DROP_NO_PATH,
	ROCE_DROP_TOO_LONG,
	/* Packets from the fabric. */
	ROCE_DROP_NO_ADDRESS,
	ROCE_DROP_STALLED,
	ROCE_COUNTER_COUNT,
};

/* What a function that returns the reason for a drop returns when there is none. */
#define ROCE_NO_DROP ((enum roce_counter)0)

struct roce_counter_info {
	const char *name;
	const char *meaning; /* of a drop, it completes "it was dropped because ..." */
};

extern const struct roce_counter_info roce_counter_info[ROCE_COUNTER_COUNT];

static inline bool roce_counter_is_drop(enum roce_counter counter)
{
	return counter >= ROCE_DROP_BAD_LENGTH;
}
