/* The attributes of performance management. Data is counted in four-byte words. */
#pragma once

#include "dataplane/wire/mad.h"

enum {
	PERF_ALL_PORTS = 0xff,
	/* ClassPortInfo's capabilities. */
	PERF_CAP_ALL_PORTS = 1 << 8,
	PERF_CAP_EXTENDED_WIDTH = 1 << 9,
	PERF_CAP_XMIT_WAIT = 1 << 12,
};

/* How every attribute of counters starts. In a Set, bit n of the select clears the nth. */
struct ib_perf_select {
	uint8_t reserved, port_select;
	be16_t counter_select;
} WIRE;

/* These stop at their highest value. */
struct ib_port_counters {
	uint8_t reserved, port_select;
	be16_t counter_select;
	be16_t symbol_errors;
	uint8_t link_error_recoveries, link_downed;
	be16_t rcv_errors, rcv_remote_physical_errors, rcv_switch_relay_errors, xmit_discards;
	uint8_t xmit_constraint_errors, rcv_constraint_errors;
	uint8_t counter_select2;
	uint8_t integrity_overruns; /* link integrity errors above PERF_BUFFER_OVERRUNS */
	be16_t qp1_dropped, vl15_dropped;
	be32_t xmit_data, rcv_data, xmit_packets, rcv_packets, xmit_wait;
} WIRE;
static_assert(sizeof(struct ib_port_counters) == 44, "PortCounters is eleven words");

enum {
	PERF_BUFFER_OVERRUNS = 0x0f
};

struct ib_port_counters_extended {
	uint8_t reserved, port_select;
	be16_t counter_select;
	be32_t counter_select2;
	be64_t xmit_data, rcv_data, xmit_packets, rcv_packets;
	be64_t unicast_xmit_packets, unicast_rcv_packets;
	be64_t multicast_xmit_packets, multicast_rcv_packets;
} WIRE;
static_assert(sizeof(struct ib_port_counters_extended) == 72, "eight counters follow two words");
