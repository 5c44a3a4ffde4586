/* IPoIB over the real manager, with two hosts on each of two leaves. */
#include <unistd.h>

#include "control/sm/sm.h"
#include "pcap/sink.h"
#include "tests/fabric/ipoib_host.h"

enum {
	HOSTS = 4,
	JOIN = 4, /* IGMPv3's and MLDv2's record types */
	LEAVE = 3,
};

static struct lab *lab;
static struct sm *sm;
static struct host *h[1 + HOSTS];
static struct rng rng;

static void start_manager(void)
{
	sm = sm_create(lab_port(lab, "h1"), &(struct sm_options){ .engine = ROUTE_MINHOP });
	lab_settle(lab);
}

static void stop_manager(void *unused)
{
	world_finish_jobs(&lab->fabric.world);
	g_clear_pointer(&sm, sm_destroy);
}

static void build(const char *spec)
{
	lab = lab_create(spec);
	rng = (struct rng){ 1 };
	lab_own(lab, NULL, stop_manager);
	for (unsigned number = 1; number <= HOSTS; number++)
		h[number] = host_create(lab, number);
}

static int without_manager(void **state)
{
	build("leaf-spine:leaves=2,spines=1,hosts=2");
	return 0;
}

static int with_manager(void **state)
{
	without_manager(state);
	start_manager();
	return 0;
}

static int tear_down(void **state)
{
	lab_destroy(lab);
	return 0;
}

static void assert_mac(struct mac actual, struct mac expected)
{
	assert_int_equal(mac_to_number(actual), mac_to_number(expected));
}

/* Afterwards each knows the other, and only `to` has a path. */
static void introduce(struct host *from, struct host *to)
{
	host_send_arp(from, to->ipv4, NULL);
	lab_settle(lab);
	host_send_arp(to, from->ipv4, from);
	lab_settle(lab);
	assert_int_equal(frames_drain(&from->received), 1);
	for (unsigned number = 1; number <= HOSTS; number++)
		frames_drain(&h[number]->received);
}

static void send_udp(struct host *from, const struct host *to, unsigned size, uint8_t fill)
{
	host_send(from, to->mac, frame_udp(from->ipv4, to->ipv4, size, fill));
}

static void expect_udp(struct host *host, const struct host *from, uint8_t fill)
{
	g_autoptr(GByteArray) frame = host_take(host);

	assert_mac(frame_header(frame)->source, from->mac);
	assert_int_equal(naive_transport_sum(frame->data + FRAME_IP, frame->len - FRAME_IP),
			 0xffff);
	assert_int_equal(frame->data[frame->len - 1], fill);
}

/* Sends to a group, and returns the set of hosts that got it, with bit N for hN. */
static unsigned reach(struct host *from, const char *group)
{
	unsigned set = 0;

	host_send_to_group(from,
			   frame_udp(strchr(group, ':') ? from->ipv6 : from->ipv4, group, 10, 7));
	lab_settle(lab);
	for (unsigned number = 1; number <= HOSTS; number++)
		if (h[number]->received.length) {
			expect_udp(h[number], from, 7);
			assert_int_equal(frames_drain(&h[number]->received), 0);
			set |= 1u << number;
		}
	return set;
}

static void report(struct host *host, const char *group, uint8_t type)
{
	host_send_to_group(host, frame_report(group, type, NULL));
	lab_settle(lab);
}

static void frames_wait_outside_until_a_manager_brings_the_link_up(void **state)
{
	host_send_to_group(h[2], frame_report("239.1.2.3", JOIN, NULL));
	lab_settle(lab);
	assert_false(ipoib_is_ready(h[2]->ipoib));
	assert_int_equal(ipoib_mtu(h[2]->ipoib), 0);
	assert_int_equal(h[2]->unsent.length, 1);

	start_manager();
	for (unsigned number = 1; number <= HOSTS; number++) {
		assert_true(ipoib_is_ready(h[number]->ipoib));
		assert_int_equal(ipoib_mtu(h[number]->ipoib), 4092);
		assert_int_equal(host_count(h[number], IPOIB_JOIN_FAILURES), 0);
	}
	assert_int_equal(reach(h[4], "239.1.2.3"), 1 << 2);
}

static void the_mtu_is_the_broadcast_groups(void **state)
{
	build("single:hosts=4,mtu=2048");
	start_manager();
	assert_int_equal(ipoib_mtu(h[1]->ipoib), 2044);
	introduce(h[1], h[2]);
	send_udp(h[1], h[2], 2044 - 28 + 1, 1);
	send_udp(h[1], h[2], 2044 - 28, 2);
	lab_settle(lab);
	expect_udp(h[2], h[1], 2);
	assert_int_equal(host_count(h[1], IPOIB_DROP_TOO_LONG), 1);
}

static void arp_names_a_port_and_one_path_query_reaches_it(void **state)
{
	assert_null(ipoib_resolve(h[2]->ipoib, h[4]->mac));
	introduce(h[2], h[4]);
	assert_int_equal(be64toh(ipoib_resolve(h[2]->ipoib, h[4]->mac)->gid.guid),
			 h[4]->port->guid);

	for (uint8_t i = 0; i < 50; i++)
		send_udp(h[2], h[4], 1 + 81u * i, i);
	lab_settle(lab);
	for (uint8_t i = 0; i < 50; i++)
		expect_udp(h[4], h[2], i);
	assert_int_equal(host_count(h[2], IPOIB_PATH_QUERIES), 1);
	assert_int_equal(host_drops(h[2]), 0);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
}

static void expect_same_packet(struct host *host, const GByteArray *sent)
{
	g_autoptr(GByteArray) frame = host_take(host);

	assert_int_equal(frame->len, sent->len);
	assert_memory_equal(frame->data + FRAME_IP, sent->data + FRAME_IP, sent->len - FRAME_IP);
	assert_mac(frame_header(frame)->source, frame_header(sent)->source);
}

static void discover(struct host *from, struct host *to, const char *solicited_node)
{
	g_autoptr(GByteArray) question =
		frame_discovery(from->ipv6, solicited_node, 135, to->ipv6, from->mac);
	g_autoptr(GByteArray) answer =
		frame_discovery(to->ipv6, from->ipv6, 136, to->ipv6, to->mac);

	host_send_to_group(from, g_byte_array_ref(question));
	lab_settle(lab);
	expect_same_packet(to, question);
	host_send(to, from->mac, g_byte_array_ref(answer));
	lab_settle(lab);
	expect_same_packet(from, answer);
}

static void the_first_solicitation_is_answered_without_any_report(void **state)
{
	discover(h[2], h[4], "ff02::1:ff00:4");
	assert_int_equal(frames_drain(&h[3]->received), 0);
	host_send(h[2], h[4]->mac, frame_udp(h[2]->ipv6, h[4]->ipv6, 100, 9));
	lab_settle(lab);
	expect_udp(h[4], h[2], 9);
	assert_int_equal(reach(h[2], "ff02::1"), 1 << 1 | 1 << 3 | 1 << 4);
	assert_int_equal(reach(h[3], "224.0.0.1"), 1 << 1 | 1 << 2 | 1 << 4);
}

static void a_group_reaches_those_who_listen_now(void **state)
{
	static const char *const groups[] = { "239.1.2.3", "ff05::1:3" };

	for (unsigned i = 0; i < G_N_ELEMENTS(groups); i++) {
		assert_int_equal(reach(h[1], groups[i]), 0);
		report(h[3], groups[i], JOIN);
		assert_int_equal(reach(h[1], groups[i]), 1 << 3);
		report(h[1], groups[i], JOIN);
		report(h[2], groups[i], JOIN);
		assert_int_equal(reach(h[1], groups[i]), 1 << 2 | 1 << 3);
		report(h[3], groups[i], LEAVE);
		report(h[1], groups[i], LEAVE);
		assert_int_equal(reach(h[4], groups[i]), 1 << 2);
		assert_int_equal(reach(h[1], groups[i]), 1 << 2);
	}
	assert_int_equal(lab_drops(lab, DROP_NO_QP), 0);
}

static void two_scopes_share_a_group_until_both_are_left(void **state)
{
	report(h[2], "ff02::99", JOIN);
	report(h[2], "ff05::99", JOIN);
	report(h[2], "ff02::99", LEAVE);
	assert_int_equal(reach(h[3], "ff05::99"), 1 << 2);
	report(h[2], "ff05::99", LEAVE);
	assert_int_equal(reach(h[3], "ff05::99"), 0);
}

static void hasty_joins_and_leaves_end_as_last_asked(void **state)
{
	for (unsigned round = 0; round < 40; round++) {
		uint8_t type = 0;

		for (unsigned left = 1 + rng_below(&rng, 5); left; left--) {
			type = rng_below(&rng, 2) ? JOIN : LEAVE;
			host_send_to_group(h[3], frame_report("239.0.0.9", type, NULL));
			lab_run(lab, rng_below(&rng, 3000) * PS_PER_NS);
		}
		lab_settle(lab);
		assert_int_equal(reach(h[2], "239.0.0.9"), type == JOIN ? 1 << 3 : 0);
	}
}

static void a_sender_keeps_only_its_latest_groups(void **state)
{
	unsigned before = sm_status(sm).groups;

	for (unsigned i = 0; i < 300; i++) {
		g_autofree char *group = g_strdup_printf("ff05::1:%x", i);

		host_send_to_group(h[2], frame_udp(h[2]->ipv6, group, 10, 0));
	}
	lab_settle(lab);
	assert_int_equal(host_count(h[2], IPOIB_XMIT_PACKETS), 300);
	assert_int_equal(sm_status(sm).groups, before + 128);
}

static void send_stream(struct host *from, const struct host *to, unsigned frames, GByteArray *data)
{
	for (; frames; frames--) {
		GByteArray *frame = frame_tcp(&rng, (struct tcp_spec){ from->ipv4, to->ipv4, 0,
								       data->len, 0, 64640, 4040 });

		g_byte_array_append(data, frame_transport(frame) + FRAME_TCP_SIZE, 64640);
		host_send(from, to->mac, frame);
	}
}

static void expect_stream(struct host *host, const GByteArray *data)
{
	for (unsigned at = 0; at < data->len;) {
		g_autoptr(GByteArray) frame = host_take(host);
		unsigned size = frame->len - FRAME_IP - 20 - FRAME_TCP_SIZE;

		assert_memory_equal(frame_transport(frame) + FRAME_TCP_SIZE, data->data + at, size);
		at += size;
	}
}

static void lack_of_credit_holds_frames_outside_and_loses_none(void **state)
{
	g_autoptr(GByteArray) data = g_byte_array_new();

	introduce(h[4], h[2]);
	port_withhold_credit(h[4]->port, 1);
	send_stream(h[2], h[4], 60, data);
	lab_run(lab, 10 * PS_PER_MS);
	assert_in_range(h[2]->unsent.length, 30, 59);

	port_withhold_credit(h[4]->port, 0);
	lab_settle(lab);
	expect_stream(h[4], data);
	assert_int_equal(host_drops(h[2]), 0);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
}

static void a_destination_without_a_path_delays_no_other(void **state)
{
	introduce(h[2], h[4]);
	introduce(h[3], h[2]);
	world_disconnect(h[1]->port);
	for (unsigned i = 0; i < 200; i++)
		send_udp(h[2], h[4], 4000, 0);
	send_udp(h[2], h[3], 10, 5);
	lab_run(lab, PS_PER_MS);
	expect_udp(h[3], h[2], 5);
	assert_in_range(host_count(h[2], IPOIB_DROP_BACKLOG_FULL), 70, 80);

	lab_settle(lab);
	assert_int_equal(host_count(h[2], IPOIB_DROP_NO_PATH) +
				 host_count(h[2], IPOIB_DROP_BACKLOG_FULL),
			 200);
}

static void a_link_that_comes_back_rejoins_its_groups(void **state)
{
	report(h[4], "239.0.0.4", JOIN);
	introduce(h[4], h[2]);
	world_disconnect(h[4]->port);
	assert_false(ipoib_is_ready(h[4]->ipoib));
	send_udp(h[4], h[2], 10, 3);
	lab_settle(lab);

	world_connect(h[4]->port, lab_port(lab, "leaf2:2"), h[3]->port->link, PS_PER_NS);
	sm_sweep(sm);
	lab_settle(lab);
	assert_true(ipoib_is_ready(h[4]->ipoib));
	expect_udp(h[2], h[4], 3);
	assert_int_equal(reach(h[2], "239.0.0.4"), 1 << 4);
}

static void traffic_outlives_the_manager_and_a_new_one_learns_the_groups(void **state)
{
	report(h[3], "239.0.0.3", JOIN);
	introduce(h[3], h[2]);
	stop_manager(NULL);
	port_notify(h[2]->port, PORT_EVENT_REREGISTER);
	send_udp(h[2], h[3], 10, 1);
	lab_run(lab, 60 * PS_PER_S);
	expect_udp(h[3], h[2], 1);
	assert_false(ipoib_is_ready(h[2]->ipoib));
	assert_in_range(host_count(h[2], IPOIB_JOIN_FAILURES), 5, 20);

	start_manager();
	assert_true(ipoib_is_ready(h[2]->ipoib));
	assert_int_equal(reach(h[4], "239.0.0.3"), 1 << 3);
}

static GByteArray *any_frame(const struct host *from, const struct host *to)
{
	switch (rng_below(&rng, 5)) {
	case 0:
		return frame_tcp(&rng, (struct tcp_spec){ from->ipv6, to->ipv6, 0, 0, 0, 300, 99 });
	case 1:
		return frame_udp(from->ipv4, "239.0.0.1", 50, 0);
	case 2:
		return frame_discovery(from->ipv6, to->ipv6, 135, to->ipv6, from->mac);
	case 3:
		return frame_report("ff05::1", (uint8_t)(1 + rng_below(&rng, 6)), to->ipv6);
	default:
		return frame_report("239.0.0.1", (uint8_t)(1 + rng_below(&rng, 6)), NULL);
	}
}

static void damaged_frames_are_counted_and_harm_nothing(void **state)
{
	introduce(h[2], h[3]);
	for (unsigned round = 0; round < 5000; round++) {
		if (round % 8 == 0)
			host_send_arp(h[2], h[3]->ipv4, h[3]);
		else
			host_send(h[2], round % 2 ? h[3]->mac : (struct mac){ { 1 } },
				  any_frame(h[2], h[3]));
		frame_damage(&rng, g_queue_peek_tail(&h[2]->unsent));
	}
	lab_settle(lab);
	assert_int_equal(host_count(h[2], IPOIB_XMIT_FRAMES), 5001);
	for (unsigned drop = IPOIB_DROP_BAD_FRAME; drop <= IPOIB_DROP_NOT_IP; drop++)
		assert_in_range(host_count(h[2], drop), 50, 2500);
	frames_drain(&h[3]->received);
	send_udp(h[2], h[3], 10, 1);
	lab_settle(lab);
	expect_udp(h[3], h[2], 1);
}

static void capture(void *sink, const struct port *port, const struct pkt *pkt)
{
	if (port == h[2]->port || port == h[4]->port)
		capture_sink_add(sink, &(struct capture_record){ .time = lab_now(lab),
								 .bytes = pkt->bytes,
								 .size = pkt->size });
}

static void capture_a_conversation(int fd)
{
	struct capture_options options = { .label = "capture",
					   .links = &(struct capture_link){ "a", "b", false },
					   .link_count = 1 };
	struct capture_sink *sink = capture_sink_open(fd, &options, NULL);
	g_autoptr(GByteArray) data = g_byte_array_new();

	lab->fabric.world.hooks.context = sink;
	lab->fabric.world.hooks.packet = capture;
	start_manager();
	introduce(h[2], h[4]);
	discover(h[2], h[4], "ff02::1:ff00:4");
	report(h[4], "239.1.2.3", JOIN);
	reach(h[2], "239.1.2.3");
	send_stream(h[2], h[4], 1, data);
	lab_settle(lab);
	lab->fabric.world.hooks.packet = NULL;
	assert_true(capture_sink_close(sink, NULL, NULL));
}

static char *run_tshark(const char *path)
{
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *command = g_strdup_printf(
		"tshark -n -r %s -o ip.check_checksum:true -o tcp.check_checksum:true "
		"-o udp.check_checksum:true -Y 'ip || ipv6 || arp || _ws.malformed' -T fields "
		"-E separator=| -e _ws.malformed -e infiniband.grh.dgid -e arp.hw.type "
		"-e icmpv6.opt.length -e icmpv6.checksum.status -e ip.checksum.status "
		"-e udp.checksum.status -e tcp.checksum.status",
		quoted);
	g_autofree char *complaints = NULL;
	char *output = NULL;

	assert_true(g_spawn_command_line_sync(command, &output, &complaints, NULL, NULL));
	return output;
}

static void tshark_finds_every_packet_sound(void **state)
{
	g_autofree char *program = g_find_program_in_path("tshark");

	if (!program) {
		print_message("tshark is not installed\n");
		skip();
	}

	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("ipoib-XXXXXX.pcapng", &path, NULL);
	g_autoptr(GString) expected = g_string_new("|ff12:401b:ffff::ffff:ffff|32|||||\n"
						   "||32|||||\n"
						   "|ff12:601b:ffff::1:ff00:4||3|1|||\n"
						   "|||3|1|||\n"
						   "|ff12:401b:ffff::16||||1||\n"
						   "|ff12:401b:ffff::f01:203||||1|1|\n");

	capture_a_conversation(fd);

	g_autofree char *output = run_tshark(path);

	close(fd);
	unlink(path);
	for (unsigned segment = 0; segment < 16; segment++)
		g_string_append(expected, "|||||1||1\n");
	assert_string_equal(output, expected->str);
}

#define TEST(name, set_up) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(frames_wait_outside_until_a_manager_brings_the_link_up, without_manager),
		TEST(the_mtu_is_the_broadcast_groups, NULL),
		TEST(arp_names_a_port_and_one_path_query_reaches_it, with_manager),
		TEST(the_first_solicitation_is_answered_without_any_report, with_manager),
		TEST(a_group_reaches_those_who_listen_now, with_manager),
		TEST(two_scopes_share_a_group_until_both_are_left, with_manager),
		TEST(hasty_joins_and_leaves_end_as_last_asked, with_manager),
		TEST(a_sender_keeps_only_its_latest_groups, with_manager),
		TEST(lack_of_credit_holds_frames_outside_and_loses_none, with_manager),
		TEST(a_destination_without_a_path_delays_no_other, with_manager),
		TEST(a_link_that_comes_back_rejoins_its_groups, with_manager),
		TEST(traffic_outlives_the_manager_and_a_new_one_learns_the_groups, with_manager),
		TEST(damaged_frames_are_counted_and_harm_nothing, with_manager),
		TEST(tshark_finds_every_packet_sound, without_manager),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
