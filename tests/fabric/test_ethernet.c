/* The same transport across routed Ethernet: PFC, priorities, DCQCN and what routers rewrite. */
#include "dataplane/base/rng.h"
#include "dataplane/ethernet/dcqcn.h"
#include "dataplane/ethernet/pfc.h"
#include "dataplane/wire/checksum.h"
#include "tests/fabric/endpoint.h"

#define ETHERNET "ibemu: 1\nlink-layer: ethernet\n"

enum {
	MESSAGE_SIZE = 2 << 20
};

static struct couple connect_hosts(struct lab *lab, const char *from, const char *to, unsigned sl)
{
	struct ibv_qp_attr attributes = endpoint_defaults();
	struct endpoint *a = endpoint_open(plain_host_open(lab, from), IBV_QPT_RC, 0);
	struct endpoint *b = endpoint_open(plain_host_open_blank(lab, to), IBV_QPT_RC, 0);

	attributes.ah_attr.sl = (uint8_t)sl;
	attributes.path_mtu = IBV_MTU_4096;
	endpoint_connect(a, b, attributes);
	return (struct couple){ lab, a, b, a->host->ram, b->host->ram };
}

static void start_write(struct couple couple, uint32_t size)
{
	endpoint_post_one(couple.a, request_to(couple.b, IBV_WR_RDMA_WRITE, 0), 0, size);
}

static void expect_written(struct couple couple, uint32_t size)
{
	expect_send(couple.a, IBV_WC_SUCCESS);
	assert_memory_equal(couple.a_ram, couple.b_ram, size);
}

static void pause_spreads_to_the_sender_and_spares_other_priorities(void **state)
{
	struct lab *lab = lab_create_from_text(ETHERNET "from: fat-tree\n"
							"ethernet: {pfc-threshold: 64K}\n");
	struct couple held = connect_hosts(lab, "h1", "h16", 3);
	struct couple spared = connect_hosts(lab, "h2", "h15", 4);

	port_withhold_credit(lab_port(lab, "h16"), 1u << 3);
	start_write(held, MESSAGE_SIZE);
	start_write(spared, MESSAGE_SIZE);
	lab_run(lab, 200 * PS_PER_US);
	expect_written(spared, MESSAGE_SIZE);
	expect_no_completion(held.a);
	assert_int_equal(lane_credit(&lab_port(lab, "h1")->lanes[3]), 0);
	assert_in_range(lab_port(lab, "leaf1:1")->ethernet->held_blocks[3] * FLOW_BLOCK_SIZE,
			56 << 10, 90 << 10);

	port_withhold_credit(lab_port(lab, "h16"), 0);
	lab_settle(lab);
	expect_written(held, MESSAGE_SIZE);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
}

/* 74 bytes take two blocks, which is the most that a frame wastes. */
static void automatic_headroom_takes_a_long_cable_of_the_smallest_frames(void **state)
{
	struct lab *lab = lab_create_from_text(ETHERNET "ethernet: {pfc-threshold: 16K}\n"
							"length: 100m\nswitches: {s: }\n"
							"hosts: {h1: , h2: }\n"
							"links: [h1 -- s, h2 -- s]\n");
	struct couple couple = connect_hosts(lab, "h1", "h2", 0);

	port_withhold_credit(lab_port(lab, "h2"), 1);
	lab_run(lab, 10 * PS_PER_US);
	for (unsigned i = 0; i < 2000; i++)
		start_write(couple, 0);
	lab_run(lab, 50 * PS_PER_US);
	assert_in_range(lab_port(lab, "s:1")->ethernet->held_blocks[0] * FLOW_BLOCK_SIZE, 80 << 10,
			116 << 10);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	port_withhold_credit(lab_port(lab, "h2"), 0);
	lab_settle(lab);
	lab_destroy(lab);
}

static uint64_t frames_sent_in(struct lab *lab, const struct port *port, ps_t span_ps)
{
	uint64_t before = port->counters.xmit_packets;

	lab_run(lab, span_ps);
	return port->counters.xmit_packets - before;
}

static void first_cnp_halves_the_rate_which_then_recovers(void **state)
{
	struct lab *lab = lab_create_from_text(ETHERNET "from: single\nethernet: {dcqcn: on}\n");
	struct couple couple = connect_hosts(lab, "h1", "h2", 0);
	const struct port *sender = lab_port(lab, "h1");

	dcqcn_slow_down(&couple.a->pair.qp);
	start_write(couple, MESSAGE_SIZE);
	/* 5 us of 400 Gb/s are 60 full frames. */
	assert_in_range(frames_sent_in(lab, sender, 5 * PS_PER_US), 29, 32);
	lab_run(lab, PS_PER_MS);
	expect_written(couple, MESSAGE_SIZE);
	start_write(couple, MESSAGE_SIZE);
	assert_in_range(frames_sent_in(lab, sender, 5 * PS_PER_US), 59, 62);
	lab_settle(lab);
	expect_written(couple, MESSAGE_SIZE);
	lab_destroy(lab);
}

static void new_routes_avoid_dead_links_at_both_ends_of_a_path(void **state)
{
	struct lab *lab = lab_create_from_text(ETHERNET "from: fat-tree\n");
	struct couple couples[8];

	for (unsigned i = 0; i < G_N_ELEMENTS(couples); i++) {
		char from[8], to[8];

		g_snprintf(from, sizeof(from), "h%u", i + 1);
		g_snprintf(to, sizeof(to), "h%u", 16 - i);
		couples[i] = connect_hosts(lab, from, to, 0);
	}
	world_disconnect(lab_port(lab, "leaf1:3"));
	world_disconnect(lab_port(lab, "leaf8:3"));
	virtual_fabric_reroute(&lab->fabric);
	for (unsigned i = 0; i < G_N_ELEMENTS(couples); i++)
		start_write(couples[i], 64 << 10);
	lab_settle(lab);
	for (unsigned i = 0; i < G_N_ELEMENTS(couples); i++)
		expect_written(couples[i], 64 << 10);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
}

static void rewriting_keeps_any_checksum_right(void **state)
{
	struct rng rng = { 1 };

	for (unsigned round = 0; round < 100000; round++) {
		struct {
			struct ethernet_header link;
			struct ipv4_header ip;
		} WIRE frame = { .link.type = htobe16(ETHERTYPE_IP),
				 .ip = { 0x45, (uint8_t)rng_next(&rng),
					 .id = (be16_t)rng_next(&rng),
					 .ttl = (uint8_t)rng_next(&rng) } };

		frame.ip.checksum = checksum_finish(checksum_sum(&frame.ip, sizeof(frame.ip)));
		ethernet_rewrite_ip((uint8_t *)&frame, (uint8_t)rng_next(&rng),
				    (uint8_t)rng_next(&rng));
		assert_int_equal(checksum_finish(checksum_sum(&frame.ip, sizeof(frame.ip))), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pause_spreads_to_the_sender_and_spares_other_priorities),
		cmocka_unit_test(automatic_headroom_takes_a_long_cable_of_the_smallest_frames),
		cmocka_unit_test(first_cnp_halves_the_rate_which_then_recovers),
		cmocka_unit_test(new_routes_avoid_dead_links_at_both_ends_of_a_path),
		cmocka_unit_test(rewriting_keeps_any_checksum_right),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
