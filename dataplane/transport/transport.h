/*
 * The transport layer of one adapter: what its queue pairs and memory keys share.
 * Opcodes, statuses, flags, events and attributes are those of libibverbs, whose
 * values are also the kernel's.
 */
#pragma once

#include <infiniband/verbs.h>

#include "dataplane/adapter/adapter.h"

enum {
	TRANSPORT_MESSAGE_MAX = 1 << 30,
	TRANSPORT_REQUESTS_MAX = (1 << 16) - 1, /* on one of the owner's queues */
	TRANSPORT_SGES_MAX = 32,
	TRANSPORT_INLINE_MAX = 1024,
	TRANSPORT_READS_MAX = 128, /* and atomics, under way at once on a queue pair */
	TRANSPORT_KEYS_MAX = 1 << 20,
};

/* Kept for each queue pair, and for each port. Bytes are payload; resent packets count again. */
enum transport_counter {
	TRANSPORT_SENT_PACKETS,
	TRANSPORT_SENT_BYTES,
	TRANSPORT_RECEIVED_PACKETS,
	TRANSPORT_RECEIVED_BYTES,
	TRANSPORT_RETRIES, /* times that a requester went back, other than for an RNR NAK */
	TRANSPORT_TIMEOUTS,
	TRANSPORT_SEQUENCE_NAKS_RECEIVED,
	TRANSPORT_RNR_NAKS_RECEIVED,
	TRANSPORT_OUT_OF_SEQUENCE,
	TRANSPORT_OUT_OF_RECEIVES,
	TRANSPORT_DUPLICATE_REQUESTS,
	TRANSPORT_ERROR_COMPLETIONS, /* other than flushes */
	TRANSPORT_REORDERED,	     /* packets that came early, and were held */
	TRANSPORT_COUNTERS,
};

/* For the files of hw_counters, and as JSON keys. */
extern const char *const transport_counter_name[TRANSPORT_COUNTERS];

struct transport;

struct transport *transport_create(struct adapter *adapter);
/* Before its adapter, and after its queue pairs and regions. */
void transport_destroy(struct transport *transport);

/* TRANSPORT_COUNTERS of them. */
const uint64_t *transport_port_counters(const struct transport *transport, unsigned port_number);
