/* What an administrator can do to a port through its agent: retrain it, lock it, and count. */
#include "dataplane/wire/perf.h"
#include "dataplane/wire/smp.h"
#include "tests/fabric/asker.h"

#define TO_SW1 "\1"
#define TO_SW2 "\1\2"
#define M_KEY 0x1234

static const struct ib_port_info *answer_of(const struct asker *asker)
{
	return (const void *)asker->response.smp.data;
}

/* Ready to be set again. */
static struct ib_port_info get_port(struct asker *asker, const char *path, unsigned number)
{
	assert_int_equal(asker_smp(asker, path, UMAD_SM_ATTR_PORT_INFO, number, NULL), 0);

	struct ib_port_info info = *answer_of(asker);

	bits_set(&info.speed_state, PI_STATE, PI_NO_CHANGE);
	bits_set(&info.physical_state, PI_PHYSICAL_STATE, PI_NO_CHANGE);
	return info;
}

/* Of sw1:2, which is cabled to sw2:1. */
static void set_link(struct asker *asker, struct ib_port_info info, unsigned physical)
{
	bits_set(&info.physical_state, PI_PHYSICAL_STATE, physical);
	assert_int_equal(asker_smp(asker, TO_SW1, UMAD_SM_ATTR_PORT_INFO, 2, &info), 0);
	lab_run(asker->lab, PS_PER_MS);
}

static unsigned physical_state(struct asker *asker, const char *path, unsigned number)
{
	get_port(asker, path, number);
	return bits_get(answer_of(asker)->physical_state, PI_PHYSICAL_STATE);
}

static void expect_link(struct asker *asker, enum port_state state, enum link_speed speed,
			unsigned width)
{
	const struct port *ends[] = { lab_port(asker->lab, "sw1:2"),
				      lab_port(asker->lab, "sw2:1") };

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		assert_int_equal(ends[i]->state, state);
		assert_int_equal(ends[i]->link.rate.speed, speed);
		assert_int_equal(ends[i]->link.rate.width, width);
	}
}

static void disabled_link_is_down_at_both_ends_until_it_is_enabled(void **state)
{
	struct asker *asker = *state;
	struct ib_port_info info = get_port(asker, TO_SW1, 2);

	set_link(asker, info, IB_PHYSICAL_DISABLED);
	expect_link(asker, PORT_DOWN, LINK_NDR, 4);
	assert_int_equal(physical_state(asker, TO_SW1, 2), IB_PHYSICAL_DISABLED);
	assert_int_equal(asker_smp(asker, TO_SW2, UMAD_SM_ATTR_NODE_INFO, 0, NULL),
			 ASKER_TIMED_OUT);

	bits_set(&info.speed_state, PI_STATE, PORT_DOWN);
	set_link(asker, info, PI_NO_CHANGE);
	expect_link(asker, PORT_DOWN, LINK_NDR, 4);

	set_link(asker, info, IB_PHYSICAL_POLLING);
	expect_link(asker, PORT_INIT, LINK_NDR, 4);
	assert_int_equal(physical_state(asker, TO_SW2, 1), IB_PHYSICAL_LINK_UP);
	assert_int_equal(lab_port(asker->lab, "sw2:1")->counters.link_downed, 1);
}

static void link_retrains_to_the_best_that_is_enabled(void **state)
{
	struct asker *asker = *state;
	struct ib_port_info info = get_port(asker, TO_SW1, 2);

	info.speed_ext_enabled = 3;
	info.width_enabled = IB_WIDTH_1X | IB_WIDTH_2X;
	set_link(asker, info, PI_NO_CHANGE);
	expect_link(asker, PORT_INIT, LINK_NDR, 4);
	set_link(asker, info, IB_PHYSICAL_POLLING);
	expect_link(asker, PORT_INIT, LINK_EDR, 2);

	info.speed_ext_enabled = 30;
	bits_set(&info.speed, PI_SPEED_ENABLED, 3);
	set_link(asker, info, IB_PHYSICAL_POLLING);
	expect_link(asker, PORT_INIT, LINK_DDR, 2);

	info.speed_ext_enabled = 31;
	info.width_enabled = UINT8_MAX;
	set_link(asker, info, IB_PHYSICAL_POLLING);
	expect_link(asker, PORT_INIT, LINK_NDR, 4);
}

static void ends_with_no_width_in_common_keep_polling(void **state)
{
	struct asker *asker = *state;
	struct ib_port_info info = get_port(asker, TO_SW2, 1);

	info.width_enabled = IB_WIDTH_12X;
	assert_int_equal(asker_smp(asker, TO_SW2, UMAD_SM_ATTR_PORT_INFO, 1, &info),
			 UMAD_STATUS_INVALID_ATTR_VALUE);
	info.width_enabled = IB_WIDTH_4X;
	assert_int_equal(asker_smp(asker, TO_SW2, UMAD_SM_ATTR_PORT_INFO, 1, &info), 0);
	info.width_enabled = IB_WIDTH_1X;
	set_link(asker, info, IB_PHYSICAL_POLLING);
	expect_link(asker, PORT_DOWN, LINK_NDR, 4);
	assert_int_equal(physical_state(asker, TO_SW1, 2), IB_PHYSICAL_POLLING);
}

static void manager_activates_a_link_that_has_retrained(void **state)
{
	struct asker *asker = *state;

	lab_manage(asker->lab, NULL);

	struct ib_port_info info = get_port(asker, TO_SW1, 2);

	info.width_enabled = IB_WIDTH_1X;
	set_link(asker, info, IB_PHYSICAL_POLLING);
	lab_settle(asker->lab);
	expect_link(asker, PORT_ACTIVE, LINK_NDR, 1);
}

static int ask_with_key(struct asker *asker, uint64_t key, const struct ib_port_info *set)
{
	union mad mad = directed_smp(TO_SW1, UMAD_SM_ATTR_PORT_INFO, 0, set);

	mad.smp.mkey = htobe64(key);
	return asker_ask(asker, mad, IB_LID_PERMISSIVE);
}

static void protect(struct asker *asker, struct ib_port_info *info, unsigned level)
{
	info->m_key = htobe64(M_KEY);
	bits_set(&info->protect_lmc, PI_M_KEY_PROTECT, level);
	assert_int_equal(ask_with_key(asker, M_KEY, info), 0);
}

static void each_level_of_m_key_protection_hides_more(void **state)
{
	struct asker *asker = *state;
	struct ib_port_info info = get_port(asker, TO_SW1, 0);

	protect(asker, &info, 0);
	assert_int_equal(ask_with_key(asker, 0, &info), ASKER_TIMED_OUT);
	assert_int_equal(ask_with_key(asker, 0, NULL), 0);
	assert_int_equal(be64toh(answer_of(asker)->m_key), M_KEY);
	assert_int_equal(be16toh(answer_of(asker)->m_key_violations), 1);

	protect(asker, &info, 1);
	assert_int_equal(ask_with_key(asker, 0, NULL), 0);
	assert_int_equal(answer_of(asker)->m_key, 0);

	protect(asker, &info, 2);
	assert_int_equal(ask_with_key(asker, 0, NULL), ASKER_TIMED_OUT);
	assert_int_equal(asker_smp(asker, TO_SW2, UMAD_SM_ATTR_NODE_INFO, 0, NULL), 0);
}

static void lease_ends_unless_the_owner_is_heard_from(void **state)
{
	struct asker *asker = *state;
	struct ib_port_info info = get_port(asker, TO_SW1, 0);

	info.m_key_lease_period = htobe16(2);
	protect(asker, &info, 2);
	assert_int_equal(ask_with_key(asker, 0, NULL), ASKER_TIMED_OUT);
	assert_int_equal(ask_with_key(asker, M_KEY, NULL), 0);
	lab_run(asker->lab, 3 * PS_PER_S);
	assert_int_equal(ask_with_key(asker, 0, NULL), ASKER_TIMED_OUT);
	lab_run(asker->lab, 3 * PS_PER_S);
	assert_int_equal(ask_with_key(asker, 0, NULL), 0);
	assert_int_equal(be64toh(answer_of(asker)->m_key), M_KEY);
}

/* Returns the counter at that offset, after clearing a set of them. */
static uint32_t read_counter(struct asker *asker, uint16_t attribute, uint16_t clear,
			     unsigned offset)
{
	union mad mad;
	be32_t count;

	mad_init(&mad, UMAD_CLASS_PERF_MGMT, clear ? UMAD_METHOD_SET : UMAD_METHOD_GET, attribute);
	*(struct ib_perf_select *)mad.perf.data =
		(struct ib_perf_select){ .port_select = 2, .counter_select = htobe16(clear) };
	assert_int_equal(asker_ask(asker, mad, lab_port(asker->lab, "sw1")->settings.lid), 0);
	memcpy(&count, asker->response.perf.data + offset, sizeof(count));
	return be32toh(count);
}

/* An acknowledgement has 30 bytes, of which the VCRC is not counted. */
static void send_acknowledgements(struct asker *asker, unsigned count, uint8_t sl)
{
	struct port *port = lab_port(asker->lab, "h1");
	struct pkt pkt = { .size = 30,
			   .dlid = lab_port(asker->lab, "h2")->settings.lid,
			   .pkey = IB_PKEY_DEFAULT,
			   .vl = sl,
			   .sl = sl };

	while (count--) {
		assert_true(node_take_buffer(port->node, &pkt));
		memset(pkt.bytes, 0, pkt.size);
		port_enqueue(port, pkt.vl, &pkt, 1, NULL);
		lab_run(asker->lab, PS_PER_US);
	}
}

static void data_is_counted_in_words_at_any_width_and_for_each_sl(void **state)
{
	static const uint8_t widths[] = { IB_WIDTH_4X, IB_WIDTH_1X };
	const unsigned data = offsetof(struct ib_port_counters, xmit_data);
	const unsigned packets = offsetof(struct ib_port_counters, xmit_packets);
	struct asker *asker = *state;

	lab_manage(asker->lab, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		struct ib_port_info info = get_port(asker, TO_SW1, 2);

		info.width_enabled = widths[i];
		set_link(asker, info, IB_PHYSICAL_POLLING);
		lab_settle(asker->lab);
		read_counter(asker, PERF_ATTR_PORT_COUNTERS, UINT16_MAX, data);
		send_acknowledgements(asker, 1000, 3);
		assert_int_equal(read_counter(asker, PERF_ATTR_PORT_COUNTERS, 0, packets), 1000);
		assert_int_equal(read_counter(asker, PERF_ATTR_PORT_COUNTERS, 0, data), 7000);
		assert_int_equal(read_counter(asker, PERF_ATTR_XMIT_DATA_SL, 1 << 2, 4 + 4 * 3),
				 7000);
		assert_int_equal(read_counter(asker, PERF_ATTR_XMIT_DATA_SL, 1 << 3, 4 + 4 * 3), 0);
	}
}

static void wait_is_counted_for_the_vl_that_has_no_credit(void **state)
{
	struct asker *asker = *state;
	struct port *far = lab_port(asker->lab, "sw2:1");

	lab_manage(asker->lab, NULL);
	port_withhold_credit(far, 1 << 1);
	send_acknowledgements(asker, FLOW_WINDOW_BLOCKS + 1, 1);
	lab_run(asker->lab, PS_PER_MS);
	/* The 16 bits of VL 0, and then those of VL 1. */
	assert_int_equal(read_counter(asker, PERF_ATTR_VL_XMIT_WAIT, 0, 4), UINT16_MAX);
	port_withhold_credit(far, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CHAIN_TEST(disabled_link_is_down_at_both_ends_until_it_is_enabled),
		CHAIN_TEST(link_retrains_to_the_best_that_is_enabled),
		CHAIN_TEST(ends_with_no_width_in_common_keep_polling),
		CHAIN_TEST(manager_activates_a_link_that_has_retrained),
		CHAIN_TEST(each_level_of_m_key_protection_hides_more),
		CHAIN_TEST(lease_ends_unless_the_owner_is_heard_from),
		CHAIN_TEST(data_is_counted_in_words_at_any_width_and_for_each_sl),
		CHAIN_TEST(wait_is_counted_for_the_vl_that_has_no_credit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
