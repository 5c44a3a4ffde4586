/* The performance management agent: the link layer's counts, in the specification's form. */
#include "dataplane/agent/internal.h"
#include "dataplane/wire/perf.h"

/* In the order of the bits that select them: PortCounters', then those of each `series`. */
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
	LOCAL_PHYSICAL_ERRORS,
	MALFORMED_PACKETS,
	DETAILED_BUFFER_OVERRUNS,
	DLID_MAPPING_ERRORS,
	VL_MAPPING_ERRORS,
	LOOPING_ERRORS,
	INACTIVE_DISCARDS,
	MTU_DISCARDS,
	SWITCH_LIFETIME_DISCARDS,
	HOQ_LIFETIME_DISCARDS,
	VL_XMIT_WAIT,
	SL_XMIT_DATA = VL_XMIT_WAIT + IB_VL_MANAGEMENT + 1,
	SL_RCV_DATA = SL_XMIT_DATA + IB_SL_COUNT,
	PMA_COUNTERS = SL_RCV_DATA + IB_SL_COUNT,
};

struct pma_counts {
	uint64_t of[PMA_COUNTERS];
};

/* An attribute whose counters are all of one size. */
static const struct series {
	uint16_t attribute;
	uint8_t offset, counter_size;
	enum pma_counter first, end;
} all_series[] = {
	{ PERF_ATTR_PORT_COUNTERS_EXTENDED, 8, 8, WIDE_XMIT_DATA, LOCAL_PHYSICAL_ERRORS },
	{ PERF_ATTR_RCV_ERROR_DETAILS, 4, 2, LOCAL_PHYSICAL_ERRORS, INACTIVE_DISCARDS },
	{ PERF_ATTR_XMIT_DISCARD_DETAILS, 4, 2, INACTIVE_DISCARDS, VL_XMIT_WAIT },
	{ PERF_ATTR_VL_XMIT_WAIT, 4, 2, VL_XMIT_WAIT, SL_XMIT_DATA },
	{ PERF_ATTR_XMIT_DATA_SL, 4, 4, SL_XMIT_DATA, SL_RCV_DATA },
	{ PERF_ATTR_RCV_DATA_SL, 4, 4, SL_RCV_DATA, PMA_COUNTERS },
	/* These count faults of the physical layer, which has none. */
	{ .attribute = PERF_ATTR_VL_FLOW_CONTROL_ERRORS },
	{ .attribute = PERF_ATTR_EXTENDED_SPEEDS_COUNTERS },
};

static void read_details(uint64_t *of, const struct port_counters *counters)
{
	const uint64_t *drops = counters->drops;

	of[LOCAL_PHYSICAL_ERRORS] = drops[DROP_BAD_VCRC] + drops[DROP_BAD_ICRC];
	of[MALFORMED_PACKETS] = drops[DROP_BAD_VL] + drops[DROP_BAD_LENGTH] +
				drops[DROP_BAD_HEADER] + drops[DROP_WRONG_LID];
	of[DETAILED_BUFFER_OVERRUNS] = drops[DROP_OVERRUN];
	of[DLID_MAPPING_ERRORS] = drops[DROP_NO_ROUTE];
	of[VL_MAPPING_ERRORS] = drops[DROP_NO_VL];
	of[LOOPING_ERRORS] = drops[DROP_LOOPING];
	of[INACTIVE_DISCARDS] = drops[DROP_INACTIVE];
	of[MTU_DISCARDS] = drops[DROP_TOO_LONG];
	of[SWITCH_LIFETIME_DISCARDS] = drops[DROP_SWITCH_EXPIRED];
	of[HOQ_LIFETIME_DISCARDS] = drops[DROP_HOQ_EXPIRED] + drops[DROP_VL_STALLED];
	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++)
		of[VL_XMIT_WAIT + vl] = counters->vl_wait_ps[vl] / XMIT_WAIT_TICK_PS;
	for (unsigned sl = 0; sl < IB_SL_COUNT; sl++) {
		of[SL_XMIT_DATA + sl] = counters->by_sl[sl].xmit_words;
		of[SL_RCV_DATA + sl] = counters->by_sl[sl].rcv_words;
	}
}

static struct pma_counts read_port(struct port *port)
{
	const struct port_counters *counters = port_counters(port);
	struct pma_counts counts = { {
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

	read_details(counts.of, counters);
	return counts;
}

/* A set of counters: bit n stands for the nth after `first`. */
struct selection {
	enum pma_counter first;
	uint32_t bits;
};

/* Clears a set of the port's counters, and then adds all of them to `sum`. */
static void tally(struct pma_counts *sum, const struct agent_call *call, struct port *port,
		  struct selection clear)
{
	struct agent_port *kept = call_kept(call, port);
	struct pma_counts now = read_port(port);

	if (clear.bits && !kept->pma_base)
		kept->pma_base = g_new0(struct pma_counts, 1);
	for (uint32_t bits = clear.bits; bits; bits &= bits - 1) {
		unsigned i = clear.first + (unsigned)__builtin_ctz(bits);

		kept->pma_base->of[i] = now.of[i];
	}
	for (unsigned i = 0; i < PMA_COUNTERS; i++)
		sum->of[i] += now.of[i] - (kept->pma_base ? kept->pma_base->of[i] : 0);
}

/* False if there is no such port. */
static bool tally_selected(struct pma_counts *sum, const struct agent_call *call,
			   unsigned port_select, struct selection selected)
{
	struct port *one = call_port(call, port_select);
	struct selection clear = { selected.first, call->set ? selected.bits : 0 };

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

	if (!tally_selected(&sum, call, asked->port_select, (struct selection){ .bits = selected }))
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

static void put_saturated(uint8_t *field, unsigned size, uint64_t count)
{
	be64_t wide = htobe64(MIN(count, UINT64_MAX >> (64 - 8 * size)));

	memcpy(field, (const uint8_t *)&wide + sizeof(wide) - size, size);
}

static uint16_t series_counters(const struct agent_call *call, const struct series *series,
				const struct ib_perf_select *asked)
{
	size_t count = series->end - series->first;
	struct selection selected = { series->first,
				      be16toh(asked->counter_select) & ((1u << count) - 1) };
	struct pma_counts sum = { 0 };

	if (!tally_selected(&sum, call, asked->port_select, selected))
		return AGENT_INVALID;
	*(struct ib_perf_select *)call->answer = *asked;
	for (size_t i = 0; i < count; i++)
		put_saturated((uint8_t *)call->answer + series->offset + i * series->counter_size,
			      series->counter_size, sum.of[series->first + i]);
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
	for (size_t i = 0; i < G_N_ELEMENTS(all_series); i++)
		if (attribute == all_series[i].attribute)
			return series_counters(call, &all_series[i], request);
	if (attribute == UMAD_ATTR_CLASS_PORT_INFO && !call->set)
		return class_port_info(call);
	return UMAD_STATUS_ATTR_NOT_SUPPORTED;
}
