/* The link layer and the relay, on small fabrics. */
#include "dataplane/switch/switch.h"
#include "tests/fabric/load.h"

enum {
	FULL_PACKET_SIZE = 4096 + 34,
	FULL_PACKETS_IN_WINDOW = 31,
};

static struct lab *managed(const char *spec)
{
	struct lab *lab = lab_create_managed(spec);

	lab_settle(lab);
	return lab;
}

static void one_flow_fills_an_idle_path(void **state)
{
	struct lab *lab = managed("chain:switches=5");
	ps_t start_ps = lab_now(lab);
	const struct traffic *flow = load_flow(lab, "h1", "h2", 4096, 0, 1000);

	lab_settle(lab);
	assert_int_equal(load_received(flow), 1000);
	/* 20 ps a byte at 400 Gb/s, once; six cables of 2 m; five switches that cut through. */
	assert_int_equal(traffic_tally(flow)->last_received_ps - start_ps,
			 UINT64_C(1000) * FULL_PACKET_SIZE * 20 + 6 * 10 * PS_PER_NS +
				 5 * WORLD_SWITCH_LATENCY_PS);
	assert_int_equal(port_counters(lab_port(lab, "h1"))->xmit_wait_ps, 0);
	lab_destroy(lab);
}

static void data_counters_count_words_without_the_vcrc(void **state)
{
	struct lab *lab = managed("single");
	struct port *out = lab_port(lab, "sw1:2");
	const struct port_counters before = out->counters;

	load_flow(lab, "h1", "h2", 8, 0, 1000);
	lab_settle(lab);
	assert_int_equal(out->counters.xmit_packets - before.xmit_packets, 1000);
	/* LRH 2, BTH 3, DETH 2, payload 2 and ICRC 1. */
	assert_int_equal(out->counters.xmit_words - before.xmit_words, 10000);
	lab_destroy(lab);
}

static void a_hung_receiver_stops_each_link_after_one_window(void **state)
{
	struct lab *lab = managed("chain:switches=2");
	uint64_t sent_before = lab_port(lab, "h1")->counters.xmit_packets;

	port_withhold_credit(lab_port(lab, "h2"), 1 << 0);

	const struct traffic *flow = load_flow(lab, "h1", "h2", 4096, 0, 1000);

	lab_settle(lab);
	assert_int_equal(load_received(flow), FULL_PACKETS_IN_WINDOW);
	assert_int_equal(lab_port(lab, "h1")->counters.xmit_packets - sent_before,
			 3 * FULL_PACKETS_IN_WINDOW);

	ps_t waited_ps = port_counters(lab_port(lab, "h1"))->xmit_wait_ps;

	lab_run(lab, PS_PER_MS);
	assert_int_equal(port_counters(lab_port(lab, "h1"))->xmit_wait_ps - waited_ps, PS_PER_MS);
	port_withhold_credit(lab_port(lab, "h2"), 0);
	lab_settle(lab);
	assert_int_equal(load_received(flow), 1000);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
}

static void a_blocked_vl_does_not_block_another(void **state)
{
	struct lab *lab = managed("chain:switches=5");

	port_withhold_credit(lab_port(lab, "h2"), 1 << 0);

	const struct traffic *blocked = load_flow(lab, "h1", "h2", 4096, 0, 0);

	lab_settle(lab);

	const struct traffic *other = load_flow(lab, "h1", "h2", 4096, 1, 1000);

	lab_settle(lab);
	assert_int_equal(load_received(blocked), FULL_PACKETS_IN_WINDOW);
	assert_int_equal(load_received(other), 1000);
	lab_destroy(lab);
}

static void a_blocked_output_does_not_block_its_inputs_other_packets(void **state)
{
	struct lab *lab = managed("single:hosts=3");

	port_withhold_credit(lab_port(lab, "h2"), 1 << 0);
	load_flow(lab, "h1", "h2", 4096, 0, FULL_PACKETS_IN_WINDOW + 10);
	lab_settle(lab);

	const struct traffic *behind = load_flow(lab, "h1", "h3", 4096, 0, 1000);

	lab_settle(lab);
	assert_int_equal(load_received(behind), 1000);
	lab_destroy(lab);
}

static void vls_share_a_link_by_their_weights(void **state)
{
	struct lab *lab = managed("single:hosts=3");
	struct arbiter *arbiter = &lab_port(lab, "sw1:3")->arbiter;

	arbiter->low.entries[0] = (struct arbiter_entry){ .vl = 0, .weight = 3 * 65 };
	arbiter->low.entries[1] = (struct arbiter_entry){ .vl = 1, .weight = 65 };

	const struct traffic *heavy = load_flow(lab, "h1", "h3", 4096, 0, 0);
	const struct traffic *light = load_flow(lab, "h2", "h3", 4096, 1, 0);

	lab_run(lab, 4000 * FULL_PACKET_SIZE * UINT64_C(20));
	assert_in_range(load_received(heavy), 2990, 3005);
	assert_in_range(load_received(light), 995, 1005);
	lab_destroy(lab);
}

static void the_high_table_leaves_the_low_one_a_turn_after_its_limit(void **state)
{
	struct lab *lab = managed("single:hosts=3");
	struct arbiter *arbiter = &lab_port(lab, "sw1:3")->arbiter;

	arbiter->high.entries[0] = (struct arbiter_entry){ .vl = 1, .weight = 255 };
	arbiter->low.entries[1].weight = 0;
	arbiter->high_limit = 9;

	const struct traffic *low = load_flow(lab, "h1", "h3", 4096, 0, 0);
	const struct traffic *high = load_flow(lab, "h2", "h3", 4096, 1, 0);

	lab_run(lab, 1000 * FULL_PACKET_SIZE * UINT64_C(20));
	assert_in_range(load_received(high), 895, 905);
	assert_in_range(load_received(low), 98, 102);

	uint64_t starved = load_received(low);

	arbiter->high_limit = ARBITER_NO_HIGH_LIMIT;
	lab_run(lab, 1000 * FULL_PACKET_SIZE * UINT64_C(20));
	assert_in_range(load_received(low), starved, starved + 1);
	lab_destroy(lab);
}

static void note_vl(void *context, const struct port *port, const struct pkt *pkt)
{
	g_string_append_printf(context, "%u ", pkt->vl);
}

static void each_switch_maps_the_sl_to_a_vl_of_its_own(void **state)
{
	struct lab *lab = managed("chain:switches=2");
	g_autoptr(GString) vls = g_string_new(NULL);

	port_map_sl(lab_port(lab, "sw1:2"), 1, 3, 6);
	lab->fabric.world.hooks.context = vls;
	lab->fabric.world.hooks.packet = note_vl;

	const struct traffic *flow = load_flow(lab, "h1", "h2", 64, 3, 1);

	lab_settle(lab);
	assert_string_equal(vls->str, "3 6 3 ");
	assert_int_equal(load_received(flow), 1);
	lab_destroy(lab);
}

/* Sends five packets into a fabric that has been set up to drop them all at `port`. */
static void expect_drops(struct lab *lab, const char *port, enum drop drop)
{
	const struct traffic *flow = load_flow(lab, "h1", "h2", 4096, 0, 5);

	lab_settle(lab);
	assert_int_equal(load_received(flow), 0);
	assert_int_equal(lab_port(lab, port)->counters.drops[drop], 5);
	assert_int_equal(lab_drops(lab, DROP_NONE), 5);
	assert_int_equal(lane_credit(&lab_port(lab, "h1")->lanes[0]), FLOW_WINDOW_BLOCKS);
	lab_destroy(lab);
}

static uint8_t *route_to_h2(struct lab *lab)
{
	return switch_lft_entries(switch_of(lab_port(lab, "sw1")->node),
				  lab_port(lab, "h2")->settings.lid, 1);
}

static void each_drop_is_counted_once_where_it_belongs(void **state)
{
	struct lab *lab = managed("single:hosts=3");

	*route_to_h2(lab) = LFT_NO_PORT;
	expect_drops(lab, "sw1:1", DROP_NO_ROUTE);
	lab = managed("single:hosts=3");
	*route_to_h2(lab) = 1;
	expect_drops(lab, "sw1:1", DROP_LOOPING);
	lab = managed("single:hosts=3");
	*route_to_h2(lab) = 3;
	expect_drops(lab, "h3", DROP_WRONG_LID);
	lab = managed("single");
	port_map_sl(lab_port(lab, "sw1:2"), 1, 0, IB_VL_MANAGEMENT);
	expect_drops(lab, "sw1:1", DROP_NO_VL);
	lab = managed("single");
	port_map_sl(lab_port(lab, "h1"), 0, 0, IB_VL_MANAGEMENT);
	expect_drops(lab, "h1", DROP_NO_VL);
	lab = managed("single");
	lab_port(lab, "sw1:2")->settings.neighbor_mtu = 2048;
	expect_drops(lab, "sw1:2", DROP_TOO_LONG);
	lab = managed("single");
	world_disconnect(lab_port(lab, "h2"));
	expect_drops(lab, "sw1:2", DROP_INACTIVE);
	lab = managed("single");
	lab_port(lab, "h2")->settings.pkeys[0] = 0x8001;
	expect_drops(lab, "h2", DROP_BAD_PKEY);
	lab = managed("single");
	lab_port(lab, "sw1:1")->settings.pkeys[0] = 0x8001;
	lab_port(lab, "sw1:1")->settings.enforce_pkeys_in = true;
	expect_drops(lab, "sw1:1", DROP_PARTITION_IN);
	lab = managed("single");
	lab_port(lab, "sw1:2")->settings.pkeys[0] = 0x8001;
	lab_port(lab, "sw1:2")->settings.enforce_pkeys_out = true;
	expect_drops(lab, "sw1:2", DROP_PARTITION_OUT);
}

static void flip_a_bit(void *context, const struct port *port, const struct pkt *pkt)
{
	if (port == context)
		pkt->bytes[100] ^= 1;
}

static void the_receiving_adapter_checks_the_icrc(void **state)
{
	struct lab *lab = managed("single");

	lab->fabric.world.hooks.context = lab_port(lab, "h1");
	lab->fabric.world.hooks.packet = flip_a_bit;
	expect_drops(lab, "h2", DROP_BAD_ICRC);
}

static void packets_expire_at_the_head_of_the_queue_one_by_one(void **state)
{
	struct lab *lab = managed("single");

	port_set_lifetimes(lab_port(lab, "sw1:2"), PS_PER_MS, PS_NEVER);
	port_withhold_credit(lab_port(lab, "h2"), 1 << 0);
	load_flow(lab, "h1", "h2", 4096, 0, FULL_PACKETS_IN_WINDOW + 10);
	lab_run(lab, 3500 * PS_PER_US);
	assert_int_equal(lab_drops(lab, DROP_HOQ_EXPIRED), 3);

	/* Now one expiry stalls the VL, and the rest go at once. */
	lab_port(lab, "sw1:2")->settings.vl_stall_count = 1;
	lab_run(lab, PS_PER_MS);
	assert_int_equal(lab_drops(lab, DROP_HOQ_EXPIRED), 4);
	assert_int_equal(lab_drops(lab, DROP_VL_STALLED), 6);
	lab_destroy(lab);
}

static void packets_expire_together_at_the_switch_lifetime(void **state)
{
	struct lab *lab = managed("single");

	port_set_lifetimes(lab_port(lab, "sw1:2"), PS_NEVER, PS_PER_MS);
	port_withhold_credit(lab_port(lab, "h2"), 1 << 0);
	load_flow(lab, "h1", "h2", 4096, 0, FULL_PACKETS_IN_WINDOW + 10);
	lab_run(lab, PS_PER_MS);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_run(lab, 10 * PS_PER_US);
	assert_int_equal(lab_drops(lab, DROP_SWITCH_EXPIRED), 10);
	lab_destroy(lab);
}

static void a_host_reaches_itself_without_the_switch(void **state)
{
	struct lab *lab = managed("single");
	uint64_t before = lab_port(lab, "sw1:1")->counters.rcv_packets;
	const struct traffic *flow = load_flow(lab, "h1", "h1", 4096, 0, 1000);

	lab_settle(lab);
	assert_int_equal(load_received(flow), 1000);
	assert_int_equal(lab_port(lab, "sw1:1")->counters.rcv_packets, before);
	lab_destroy(lab);
}

static void queue_pairs_on_one_vl_take_turns(void **state)
{
	struct lab *lab = managed("single:hosts=3");
	const struct traffic *first = load_flow(lab, "h1", "h2", 4096, 0, 0);
	const struct traffic *second = load_flow(lab, "h1", "h3", 4096, 0, 0);

	lab_run(lab, 1000 * FULL_PACKET_SIZE * UINT64_C(20));
	assert_in_range(load_received(first), 495, 501);
	assert_in_range(load_received(second), 495, 501);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_flow_fills_an_idle_path),
		cmocka_unit_test(data_counters_count_words_without_the_vcrc),
		cmocka_unit_test(a_hung_receiver_stops_each_link_after_one_window),
		cmocka_unit_test(a_blocked_vl_does_not_block_another),
		cmocka_unit_test(a_blocked_output_does_not_block_its_inputs_other_packets),
		cmocka_unit_test(vls_share_a_link_by_their_weights),
		cmocka_unit_test(the_high_table_leaves_the_low_one_a_turn_after_its_limit),
		cmocka_unit_test(each_switch_maps_the_sl_to_a_vl_of_its_own),
		cmocka_unit_test(each_drop_is_counted_once_where_it_belongs),
		cmocka_unit_test(the_receiving_adapter_checks_the_icrc),
		cmocka_unit_test(packets_expire_at_the_head_of_the_queue_one_by_one),
		cmocka_unit_test(packets_expire_together_at_the_switch_lifetime),
		cmocka_unit_test(a_host_reaches_itself_without_the_switch),
		cmocka_unit_test(queue_pairs_on_one_vl_take_turns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
