/* The agents of switches and adapters, asked over the wire. */
#include "dataplane/base/rng.h"
#include "dataplane/switch/switch.h"
#include "dataplane/wire/perf.h"
#include "dataplane/wire/smp.h"
#include "tests/fabric/asker.h"

#define TO_SW1 "\1"
#define TO_SW2 "\1\2"
#define TO_H2 "\1\2\2\2"

enum {
	INVALID = UMAD_STATUS_INVALID_ATTR_VALUE,
	UNSUPPORTED = UMAD_STATUS_ATTR_NOT_SUPPORTED,
};

static struct port *port_of(const struct asker *asker, const char *name)
{
	return lab_port(asker->lab, name);
}

static be16_t lid_of(const struct asker *asker, const char *name)
{
	return htobe16(port_of(asker, name)->settings.lid);
}

static void expect_node(struct asker *asker, union mad mad, uint16_t lid, const char *arrival)
{
	const struct ib_node_info *info = (const void *)asker->response.smp.data;
	const struct port *port = port_of(asker, arrival);

	assert_int_equal(asker_ask(asker, mad, lid), 0);
	assert_int_equal(be64toh(info->node_guid), port->node->identity.guid);
	assert_int_equal(node_info_local_port(info), port->number);
}

static union mad get_node_info(const char *path)
{
	return directed_smp(path, UMAD_SM_ATTR_NODE_INFO, 0, NULL);
}

static void directed_routes_work_before_there_are_lids(void **state)
{
	struct asker *asker = *state;

	expect_node(asker, get_node_info(""), IB_LID_PERMISSIVE, "h1");
	assert_int_equal(port_of(asker, "h1")->counters.xmit_packets, 0);
	expect_node(asker, get_node_info(TO_H2), IB_LID_PERMISSIVE, "h2");
	assert_int_equal(port_of(asker, "sw2")->counters.rcv_packets, 2);
	assert_int_equal(port_of(asker, "sw2")->counters.xmit_words, 2 * 72);
	expect_node(asker, get_node_info("\1\2\1"), IB_LID_PERMISSIVE, "sw1:2");
}

static void route_that_leads_nowhere_is_dropped_and_counted(void **state)
{
	static const char *const paths[] = { "\2", TO_H2 "\1", "\1\310" };
	struct asker *asker = *state;

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		assert_int_equal(asker_ask(asker, get_node_info(paths[i]), IB_LID_PERMISSIVE),
				 ASKER_TIMED_OUT);
	assert_int_equal(port_of(asker, "h1")->counters.drops[DROP_BAD_MAD], 1);
	assert_int_equal(port_of(asker, "h2")->counters.drops[DROP_BAD_MAD], 1);
	assert_int_equal(port_of(asker, "sw1")->counters.drops[DROP_NO_ROUTE], 1);
}

static void routes_may_go_by_lid_in_whole_or_at_either_end(void **state)
{
	struct asker *asker = *state;
	union mad mad;

	lab_manage(asker->lab, NULL);
	mad_init(&mad, UMAD_CLASS_SUBN_LID_ROUTED, UMAD_METHOD_GET, UMAD_SM_ATTR_NODE_INFO);
	expect_node(asker, mad, be16toh(lid_of(asker, "h1")), "h1");
	expect_node(asker, mad, be16toh(lid_of(asker, "h2")), "h2");
	expect_node(asker, mad, be16toh(lid_of(asker, "sw3")), "sw3:1");

	mad = get_node_info("\2\2");
	mad.smp.dr_slid = lid_of(asker, "h1");
	expect_node(asker, mad, be16toh(lid_of(asker, "sw2")), "h2");

	mad = get_node_info(TO_SW1);
	mad.smp.dr_dlid = lid_of(asker, "h2");
	expect_node(asker, mad, IB_LID_PERMISSIVE, "h2");
	mad.smp.dr_dlid = lid_of(asker, "sw1");
	expect_node(asker, mad, IB_LID_PERMISSIVE, "sw1:1");
	assert_int_equal(lab_drops(asker->lab, DROP_NONE), 0);
}

static void what_is_unsupported_gets_the_specified_status(void **state)
{
	const uint8_t zeros[UMAD_LEN_SMP_DATA] = { 0 };
	struct asker *asker = *state;
	union mad mad = get_node_info(TO_SW1);

	assert_int_equal(asker_smp(asker, TO_SW1, UMAD_SM_ATTR_VENDOR_DIAG, 0, NULL), UNSUPPORTED);
	assert_int_equal(asker_smp(asker, TO_H2, UMAD_SM_ATTR_SM_INFO, 0, NULL), UNSUPPORTED);
	assert_int_equal(asker_smp(asker, TO_H2, UMAD_SM_ATTR_LINEAR_FT, 0, NULL), UNSUPPORTED);
	assert_int_equal(asker_smp(asker, TO_SW1, UMAD_SM_ATTR_NODE_INFO, 0, zeros), UNSUPPORTED);
	assert_int_equal(asker_smp(asker, TO_SW1, UMAD_SM_ATTR_PORT_INFO, 200, NULL), INVALID);
	assert_int_equal(asker_smp(asker, TO_SW1, UMAD_SM_ATTR_LINEAR_FT, 768, zeros), INVALID);
	mad.header.method = UMAD_SA_METHOD_GET_TABLE;
	assert_int_equal(asker_ask(asker, mad, IB_LID_PERMISSIVE),
			 UMAD_STATUS_METHOD_NOT_SUPPORTED);
	mad.header.class_version = 2;
	assert_int_equal(asker_ask(asker, mad, IB_LID_PERMISSIVE), UMAD_STATUS_BAD_VERSION);
}

static struct ib_port_info get_port_info(struct asker *asker, const char *path, unsigned number)
{
	assert_int_equal(asker_smp(asker, path, UMAD_SM_ATTR_PORT_INFO, number, NULL), 0);

	struct ib_port_info info = *(struct ib_port_info *)asker->response.smp.data;

	bits_set(&info.speed_state, PI_STATE, PI_NO_CHANGE);
	bits_set(&info.physical_state, PI_PHYSICAL_STATE, PI_NO_CHANGE);
	return info;
}

static int set_state(struct asker *asker, enum port_state state)
{
	struct ib_port_info info = get_port_info(asker, TO_H2, 0);

	bits_set(&info.speed_state, PI_STATE, state);
	info.lid = htobe16(state);
	return asker_smp(asker, TO_H2, UMAD_SM_ATTR_PORT_INFO, 0, &info);
}

static void port_state_changes_only_as_is_legal(void **state)
{
	struct asker *asker = *state;
	const struct port *port = port_of(asker, "h2");

	assert_int_equal(set_state(asker, PORT_ACTIVE), INVALID);
	assert_int_equal(port->settings.lid, 0);
	assert_int_equal(set_state(asker, PORT_ARMED), 0);
	assert_int_equal(set_state(asker, PORT_INIT), INVALID);
	assert_int_equal(set_state(asker, PORT_ACTIVE), 0);
	assert_int_equal(set_state(asker, PORT_ARMED), INVALID);
	assert_int_equal(port->state, PORT_ACTIVE);
	assert_int_equal(set_state(asker, PORT_DOWN), 0);
	lab_run(asker->lab, PS_PER_MS);
	assert_int_equal(port_of(asker, "sw3:2")->counters.link_downed, 1);
	assert_int_equal(port->state, PORT_INIT);
}

static void expect_port_info_kept(struct asker *asker, const char *path, unsigned number,
				  const struct ib_port_info *info)
{
	assert_int_equal(asker_smp(asker, path, UMAD_SM_ATTR_PORT_INFO, number | 1u << 31, info),
			 0);

	struct ib_port_info kept = get_port_info(asker, path, number);

	assert_memory_equal(&kept, info, sizeof(kept));
}

static void port_info_keeps_and_obeys_what_is_set(void **state)
{
	struct asker *asker = *state;
	const struct port_settings *settings = &port_of(asker, "sw2:2")->settings;
	struct ib_port_info info = get_port_info(asker, TO_SW2, 2);

	bits_set(&info.mtu_sm_sl, PI_NEIGHBOR_MTU, 3);
	info.vls_enforce = bits_of(PI_OPERATIONAL_VLS, 2) | PI_ENFORCE_IN;
	info.stall_life = bits_of(PI_VL_STALL_COUNT, 3) | bits_of(PI_HOQ_LIFE, 1);
	info.error_thresholds = 0x88;
	info.vl_high_limit = 6;
	info.speed_ext_enabled = 2;
	expect_port_info_kept(asker, TO_SW2, 2, &info);
	assert_int_equal(settings->neighbor_mtu, 1024);
	assert_int_equal(settings->data_vls, 2);
	assert_int_equal(settings->hoq_life_ps, 8192 * PS_PER_NS);
	assert_true(settings->enforce_pkeys_in && !settings->enforce_pkeys_out);

	info = get_port_info(asker, TO_H2, 1);
	info.m_key = htobe64(0x1234);
	info.m_key_lease_period = htobe16(60);
	info.lid = htobe16(0x40);
	info.protect_lmc = 3;
	info.subnet_timeout = 18;
	info.p_key_violations = htobe16(5);
	expect_port_info_kept(asker, TO_H2, 1, &info);
	assert_true(port_has_lid(port_of(asker, "h2"), 0x47));
}

static void expect_table_kept(struct asker *asker, uint16_t attribute, uint32_t modifier,
			      const uint8_t *block)
{
	assert_int_equal(asker_smp(asker, TO_SW1, attribute, modifier, block), 0);
	assert_int_equal(asker_smp(asker, TO_SW1, attribute, modifier, NULL), 0);
	assert_memory_equal(asker->response.smp.data, block, UMAD_LEN_SMP_DATA);
}

static void tables_are_kept_where_packets_look(void **state)
{
	const uint8_t block[UMAD_LEN_SMP_DATA] = { 0x00, 0x06, 0x00, 0x04 };
	struct asker *asker = *state;
	const struct port *port = port_of(asker, "sw1:2");
	const struct ib_switch *sw = switch_of(port->node);

	expect_table_kept(asker, UMAD_SM_ATTR_PKEY_TABLE, 2 << 16, block);
	assert_int_equal(port->settings.pkeys[1], 4);
	expect_table_kept(asker, UMAD_SM_ATTR_SLVL_TABLE, 1 << 8 | 2, block);
	assert_int_equal(port_vl_of(port, 1, 3), 6);
	assert_int_equal(port_vl_of(port, 0, 3), 3);
	expect_table_kept(asker, UMAD_SM_ATTR_VL_ARB_TABLE, 3 << 16 | 2, block);
	assert_int_equal(port->arbiter.high.entries[1].weight, 4);
	expect_table_kept(asker, UMAD_SM_ATTR_LINEAR_FT, 767, block);
	assert_int_equal(switch_lft_port(sw, 0xbfc1), 6);
	expect_table_kept(asker, UMAD_SM_ATTR_MCAST_FT, 2, block);
	assert_int_equal(switch_mft_ports(sw, 0xc041)->words[0], 4);
}

static void first_guid_cannot_be_set(void **state)
{
	const be64_t guids[SMP_GUID_BLOCK] = { 1, 2 };
	struct asker *asker = *state;
	const be64_t kept[SMP_GUID_BLOCK] = { htobe64(port_of(asker, "h2")->guid), 2 };

	assert_int_equal(asker_smp(asker, TO_H2, UMAD_SM_ATTR_GUID_INFO, 0, guids), 0);
	assert_memory_equal(asker->response.smp.data, kept, sizeof(kept));
}

static const void *ask_counters(struct asker *asker, uint8_t method, uint16_t attribute,
				uint8_t port)
{
	union mad mad;

	mad_init(&mad, UMAD_CLASS_PERF_MGMT, method, attribute);
	*(struct ib_port_counters *)mad.perf.data =
		(struct ib_port_counters){ .port_select = port, .counter_select = UINT16_MAX };
	assert_int_equal(asker_ask(asker, mad, be16toh(lid_of(asker, "sw1"))), 0);
	return asker->response.perf.data;
}

static void counters_saturate_sum_and_clear_apart(void **state)
{
	struct asker *asker = *state;
	struct port_counters *counters = &port_of(asker, "sw1:2")->counters;
	const struct ib_port_counters *narrow;
	const struct ib_port_counters_extended *wide;

	lab_manage(asker->lab, NULL);
	counters->xmit_words = UINT64_C(1) << 40;
	counters->drops[DROP_HOQ_EXPIRED] = 7;
	port_of(asker, "sw1:1")->counters.drops[DROP_TOO_LONG] = 2;
	narrow = ask_counters(asker, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS, PERF_ALL_PORTS);
	assert_int_equal(narrow->xmit_data, UINT32_MAX);
	assert_int_equal(be16toh(narrow->xmit_discards), 9);

	ask_counters(asker, UMAD_METHOD_SET, PERF_ATTR_PORT_COUNTERS, 2);
	counters->xmit_words += 5;
	narrow = ask_counters(asker, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS, 2);
	assert_int_equal(be32toh(narrow->xmit_data), 5);
	assert_int_equal(narrow->xmit_discards, 0);
	wide = ask_counters(asker, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS_EXTENDED, 2);
	assert_int_equal(be64toh(wide->xmit_data), (UINT64_C(1) << 40) + 5);
}

/* Mostly zeros, so that what is made of them often gets past the checks. */
static uint32_t sparse_bits(struct rng *rng)
{
	uint64_t bits = rng_next(rng);

	return (uint32_t)(bits & bits >> 32);
}

/* A key, or a link that goes down, would leave the rest unanswered. */
static void keep_reachable(struct ib_port_info *info)
{
	info->m_key = 0;
	bits_set(&info->physical_state, PI_PHYSICAL_STATE, PI_NO_CHANGE);
	if (bits_get(info->speed_state, PI_STATE) == PORT_DOWN)
		bits_set(&info->speed_state, PI_STATE, PI_NO_CHANGE);
}

static void any_attribute_with_any_content_is_answered(void **state)
{
	struct asker *asker = *state;
	struct rng rng = { 1 };

	for (unsigned round = 0; round < 5000; round++) {
		uint8_t data[UMAD_LEN_SMP_DATA];
		uint32_t modifier = sparse_bits(&rng) & 0x10030107;

		for (size_t i = 0; i < sizeof(data); i++)
			data[i] = (uint8_t)sparse_bits(&rng);
		keep_reachable((struct ib_port_info *)data);

		int status = asker_smp(asker, round % 2 ? TO_H2 : TO_SW2,
				       0x10 + rng_below(&rng, 12), modifier, data);

		assert_true(status == 0 || status == INVALID || status == UNSUPPORTED);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CHAIN_TEST(directed_routes_work_before_there_are_lids),
		CHAIN_TEST(route_that_leads_nowhere_is_dropped_and_counted),
		CHAIN_TEST(routes_may_go_by_lid_in_whole_or_at_either_end),
		CHAIN_TEST(what_is_unsupported_gets_the_specified_status),
		CHAIN_TEST(port_state_changes_only_as_is_legal),
		CHAIN_TEST(port_info_keeps_and_obeys_what_is_set),
		CHAIN_TEST(tables_are_kept_where_packets_look),
		CHAIN_TEST(first_guid_cannot_be_set),
		CHAIN_TEST(counters_saturate_sum_and_clear_apart),
		CHAIN_TEST(any_attribute_with_any_content_is_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
