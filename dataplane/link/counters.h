/* What a port counts. Every drop has a name, and adds to one of the specification's counters. */
#pragma once

#include "dataplane/base/time.h"
#include "dataplane/wire/headers.h"

enum drop {
	DROP_NONE,
	/* Counted where the packet came in. */
	DROP_PORT_NOT_READY,
	DROP_BAD_VL,
	DROP_OVERRUN,
	DROP_BAD_LENGTH,
	DROP_BAD_HEADER,
	DROP_BAD_VCRC,
	DROP_BAD_FCS,
	DROP_NO_HEADROOM,
	DROP_NO_IP_ROUTE,
	DROP_TTL_EXPIRED,
	DROP_WRONG_ADDRESS,
	DROP_BAD_ICRC,
	DROP_WRONG_LID,
	DROP_NO_ROUTE,
	DROP_LOOPING,
	DROP_NO_VL,
	DROP_PARTITION_IN,
	DROP_BAD_PKEY,
	DROP_BAD_QKEY,
	DROP_NO_QP,
	DROP_BAD_OPCODE,
	DROP_BAD_MAD,
	DROP_QP_NOT_READY,
	DROP_WRONG_PEER,
	DROP_OUT_OF_SEQUENCE,
	DROP_DUPLICATE,
	DROP_NO_RECEIVE,
	DROP_REFUSED,
	/* Counted where it would have left. */
	DROP_INACTIVE,
	DROP_TOO_LONG,
	DROP_PARTITION_OUT,
	DROP_HOQ_EXPIRED,
	DROP_VL_STALLED,
	DROP_SWITCH_EXPIRED,
	DROP_VL15_FULL,
	DROP_QUEUE_FULL,
	DROP_NO_BUFFER,
	DROP_COUNT,
};

enum error_counter {
	PORT_RCV_ERRORS,
	PORT_RCV_SWITCH_RELAY_ERRORS,
	PORT_RCV_CONSTRAINT_ERRORS,
	PORT_XMIT_DISCARDS,
	PORT_XMIT_CONSTRAINT_ERRORS,
	PORT_EXCESSIVE_BUFFER_OVERRUNS,
	PORT_VL15_DROPPED,
	PORT_PKEY_VIOLATIONS,
	PORT_QKEY_VIOLATIONS,
	/* The specification drops these silently, and has no counter for them. */
	PORT_TRANSPORT_DISCARDS,
	ERROR_COUNTER_COUNT,
};

struct drop_info {
	const char *name;
	enum error_counter counter;
	const char *reason; /* completes "the packet was dropped because ..." */
};

extern const struct drop_info drop_info[DROP_COUNT];
extern const char *const error_counter_name[ERROR_COUNTER_COUNT];

/* PortXmitWait counts ticks of this length, the symbol time of an SDR lane. */
#define XMIT_WAIT_TICK_PS (4 * PS_PER_NS)

struct port_counters {
	/* Words are four bytes, from the LRH through the ICRC. */
	uint64_t xmit_packets, xmit_words, rcv_packets, rcv_words;
	struct {
		uint64_t xmit_words, rcv_words;
	} by_sl[IB_SL_COUNT];
	uint64_t xmit_multicast_packets, rcv_multicast_packets;
	ps_t xmit_wait_ps;
	ps_t vl_wait_ps[IB_VL_MANAGEMENT]; /* the part of that in which the VL had packets */
	uint64_t link_downed;
	/* Packets that a switch has marked here, and marked ones that an adapter has received. */
	uint64_t xmit_fecn, rcv_fecn, rcv_becn;
	uint64_t xmit_pauses; /* PFC frames that start a pause */
	uint64_t drops[DROP_COUNT];
	unsigned resets; /* how often all of these have been zeroed */
};

/* The last unicast packet that a port dropped for one reason. */
struct drop_note {
	ps_t when_ps;
	uint16_t slid, dlid, pkey;
	bool is_set;
};

uint64_t counters_errors(const struct port_counters *counters, enum error_counter counter);
