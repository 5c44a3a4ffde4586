/* The performance management agent: the link layer's counts, in the specification's form. */
#include "dataplane/agent/internal.h"
#include "dataplane/wire/perf.h"

/* In the order of the bits that select them: PortCounters', then PortCountersExtended's. */
enum pma_counter {
	LINK_DOWNED = 2,
	RCV_ERRORS,
	RCV_SWITCH_RELAY_ERRORS = 5,
	XMIT_DISCARDS,
	XMIT_CONSTRAINT_ERRORS,
	RCV_CONSTRAINT_ERRORS,
	BUFFER_OVERRUNS = 10,
	VL15_DROPPED,
	XMIT_DATA,
	RCV_DATA,
	XMIT_PACKETS,
	RCV_PACKETS,
	XMIT_WAIT,
	WIDE_XMIT_DATA,
	WIDE_RCV_DATA,
	WIDE_XMIT_PACKETS,
	WIDE_RCV_PACKETS,
	UNICAST_XMIT_PACKETS,
	UNICAST_RCV_PACKETS,
	MULTICAST_XMIT_PACKETS,
	MULTICAST_RCV_PACKETS,
	PMA_COUNTERS,
};

struct pma_counts {
	uint64_t of[PMA_COUNTERS];
};

static struct pma_counts read_port(struct port *port)
{
	const struct port_counters *counters = port_counters(port);

	return (struct pma_counts){ {
		[LINK_DOWNED] = counters->link_downed,
		[RCV_ERRORS] = counters_errors(counters, PORT_RCV_ERRORS),
		[RCV_SWITCH_RELAY_ERRORS] = counters_errors(counters, PORT_RCV_SWITCH_RELAY_ERRORS),
		[XMIT_DISCARDS] = counters_errors(counters, PORT_XMIT_DISCARDS),
		[XMIT_CONSTRAINT_ERRORS] = counters_errors(counters, PORT_XMIT_CONSTRAINT_ERRORS),
		[RCV_CONSTRAINT_ERRORS] = counters_errors(counters, PORT_RCV_CONSTRAINT_ERRORS),
		[BUFFER_OVERRUNS] = counters_errors(counters, PORT_EXCESSIVE_BUFFER_OVERRUNS),
		[VL15_DROPPED] = counters_errors(counters, PORT_VL15_DROPPED),
		[XMIT_DATA] = counters->xmit_words,
		[RCV_DATA] = counters->rcv_words,
		[XMIT_PACKETS] = counters->xmit_packets,
		[RCV_PACKETS] = counters->rcv_packets,
		[XMIT_WAIT] = counters->xmit_wait_ps / XMIT_WAIT_TICK_PS,
		[WIDE_XMIT_DATA] = counters->xmit_words,
		[WIDE_RCV_DATA] = counters->rcv_words,
		[WIDE_XMIT_PACKETS] = counters->xmit_packets,
		[WIDE_RCV_PACKETS] = counters->rcv_packets,
		[UNICAST_XMIT_PACKETS] = counters->xmit_packets - counters->xmit_multicast_packets,
		[UNICAST_RCV_PACKETS] = counters->rcv_packets - counters->rcv_multicast_packets,
		[MULTICAST_XMIT_PACKETS] = counters->xmit_multicast_packets,
		[MULTICAST_RCV_PACKETS] = counters->rcv_multicast_packets,
	} };
}

/* Clears a set of the port's counters, and then adds all of them to `sum`. */
static void tally(struct pma_counts *sum, const struct agent_call *call, struct port *port,
		  uint32_t clear)
{
	struct agent_port *kept = call_kept(call, port);
	struct pma_counts now = read_port(port);

	if (clear && !kept->pma_base)
		kept->pma_base = g_new0(struct pma_counts, 1);
	for (unsigned i = 0; i < PMA_COUNTERS; i++) {
		if (clear & 1u << i)
			kept->pma_base->of[i] = now.of[i];
		sum->of[i] += now.of[i] - (kept->pma_base ? kept->pma_base->of[i] : 0);
	}
}

/* False if there is no such port. */
static bool tally_selected(struct pma_counts *sum, const struct agent_call *call,
			   unsigned port_select, uint32_t selected)
{
	struct port *one = call_port(call, port_select);
	uint32_t clear = call->set ? selected : 0;

	if (one)
		tally(sum, call, one, clear);
	else if (port_select == PERF_ALL_PORTS)
		node_foreach_port(port, call->node)
			tally(sum, call, port, clear);
	return one || port_select == PERF_ALL_PORTS;
}

static uint8_t up_to_8(uint64_t count)
{
	return (uint8_t)MIN(count, UINT8_MAX);
}

static be16_t up_to_16(uint64_t count)
{
	return htobe16((uint16_t)MIN(count, UINT16_MAX));
}

static be32_t up_to_32(uint64_t count)
{
	return htobe32((uint32_t)MIN(count, UINT32_MAX));
}

static uint16_t narrow_counters(const struct agent_call *call, const struct ib_port_counters *asked)
{
	uint32_t selected = be16toh(asked->counter_select) | (asked->counter_select2 & 1u)
								     << XMIT_WAIT;
	struct pma_counts sum = { 0 };

	if (!tally_selected(&sum, call, asked->port_select, selected))
		return AGENT_INVALID;
	*(struct ib_port_counters *)call->answer = (struct ib_port_counters){
		.port_select = asked->port_select,
		.counter_select = asked->counter_select,
		.counter_select2 = asked->counter_select2,
		.link_downed = up_to_8(sum.of[LINK_DOWNED]),
		.rcv_errors = up_to_16(sum.of[RCV_ERRORS]),
		.rcv_switch_relay_errors = up_to_16(sum.of[RCV_SWITCH_RELAY_ERRORS]),
		.xmit_discards = up_to_16(sum.of[XMIT_DISCARDS]),
		.xmit_constraint_errors = up_to_8(sum.of[XMIT_CONSTRAINT_ERRORS]),
		.rcv_constraint_errors = up_to_8(sum.of[RCV_CONSTRAINT_ERRORS]),
		.integrity_overruns = (uint8_t)MIN(sum.of[BUFFER_OVERRUNS], PERF_BUFFER_OVERRUNS),
		.vl15_dropped = up_to_16(sum.of[VL15_DROPPED]),
		.xmit_data = up_to_32(sum.of[XMIT_DATA]),
		.rcv_data = up_to_32(sum.of[RCV_DATA]),
		.xmit_packets = up_to_32(sum.of[XMIT_PACKETS]),
		.rcv_packets = up_to_32(sum.of[RCV_PACKETS]),
		.xmit_wait = up_to_32(sum.of[XMIT_WAIT]),
	};
	return AGENT_OK;
}

static uint16_t wide_counters(const struct agent_call *call,
			      const struct ib_port_counters_extended *asked)
{
	uint32_t selected = (uint32_t)(be16toh(asked->counter_select) & UINT8_MAX)
			    << WIDE_XMIT_DATA;
	struct pma_counts sum = { 0 };

	if (!tally_selected(&sum, call, asked->port_select, selected))
		return AGENT_INVALID;
	*(struct ib_port_counters_extended *)call->answer = (struct ib_port_counters_extended){
		.port_select = asked->port_select,
		.counter_select = asked->counter_select,
		.xmit_data = htobe64(sum.of[WIDE_XMIT_DATA]),
		.rcv_data = htobe64(sum.of[WIDE_RCV_DATA]),
		.xmit_packets = htobe64(sum.of[WIDE_XMIT_PACKETS]),
		.rcv_packets = htobe64(sum.of[WIDE_RCV_PACKETS]),
		.unicast_xmit_packets = htobe64(sum.of[UNICAST_XMIT_PACKETS]),
		.unicast_rcv_packets = htobe64(sum.of[UNICAST_RCV_PACKETS]),
		.multicast_xmit_packets = htobe64(sum.of[MULTICAST_XMIT_PACKETS]),
		.multicast_rcv_packets = htobe64(sum.of[MULTICAST_RCV_PACKETS]),
	};
	return AGENT_OK;
}

static uint16_t class_port_info(const struct agent_call *call)
{
	const struct umad_class_port_info info = {
		.base_ver = UMAD_BASE_VERSION,
		.class_ver = MAD_CLASS_VERSION,
		.cap_mask =
			htobe16(PERF_CAP_ALL_PORTS | PERF_CAP_EXTENDED_WIDTH | PERF_CAP_XMIT_WAIT),
		.cap_mask2_resp_time = htobe32(AGENT_RESPONSE_TIME),
	};

	memcpy(call->answer, &info, sizeof(info));
	return AGENT_OK;
}

uint16_t pma_call(const struct agent_call *call, uint16_t attribute, const void *request)
{
	if (attribute == PERF_ATTR_PORT_COUNTERS)
		return narrow_counters(call, request);
	if (attribute == PERF_ATTR_PORT_COUNTERS_EXTENDED)
		return wide_counters(call, request);
	if (attribute == UMAD_ATTR_CLASS_PORT_INFO && !call->set)
		return class_port_info(call);
	return UMAD_STATUS_ATTR_NOT_SUPPORTED;
}
