/* Back-pressure both ways across a fat-tree. The manager is on the receiver's host, h1. */
#include "dataplane/wire/perf.h"
#include "tests/fabric/asker.h"
#include "tests/fabric/load.h"
#include "tests/fabric/roce_guest.h"

enum {
	COUNT = 1000,
	SIZE = 4096,
};

static struct lab *lab;
static struct sm *sm;
static struct guest *sender, *receiver;

static int set_up(void **state)
{
	lab = lab_create("fat-tree:k=4");
	sm = lab_manage(lab, NULL);
	receiver = guest_create(lab, 1);
	sender = guest_create(lab, 16);
	guests_meet(sender, receiver);
	return 0;
}

static int tear_down(void **state)
{
	lab_destroy(lab);
	return 0;
}

static void stall_and_send(void)
{
	receiver->room = 0;
	guest_send_many(sender, receiver, COUNT, SIZE);
	lab_run(lab, 100 * PS_PER_MS);
}

static void expect_in_order(unsigned count)
{
	assert_int_equal(receiver->received.length, count);
	for (uint32_t psn = 0; psn < count; psn++) {
		g_autoptr(GByteArray) frame = guest_take(receiver);

		assert_int_equal(get32(frame_bth(frame) + 8), psn);
	}
}

static void expect_no_loss(void)
{
	expect_in_order(COUNT);
	assert_int_equal(guest_drops(sender) + guest_drops(receiver) + lab_drops(lab, DROP_NONE),
			 0);
}

static void an_outside_that_pauses_holds_the_sender_back_and_loses_nothing(void **state)
{
	stall_and_send();
	/* 256 KiB and a window at the port, and a window at each of five switches. */
	assert_in_range(COUNT - sender->unsent.length, 64 + 5 * 31, 64 + 6 * 32 + 2);
	assert_true(port_counters(sender->port)->xmit_wait_ps > 90 * PS_PER_MS);
	guest_give_room(receiver, UINT_MAX);
	lab_settle(lab);
	expect_no_loss();
}

static void a_slow_outside_loses_nothing_however_long_it_takes(void **state)
{
	stall_and_send();
	for (unsigned i = 0; i < COUNT; i++) {
		guest_give_room(receiver, 1);
		lab_run(lab, 10 * PS_PER_MS);
	}
	expect_no_loss();
	assert_in_range(guest_count(receiver, ROCE_CREDIT_HOLDS), 2, COUNT);
}

static void ip_traffic_is_held_back_alike(void **state)
{
	guest_send(sender, receiver->mac, frame_udp(sender->ipv4, receiver->ipv4, 1, 0));
	lab_settle(lab);
	assert_int_equal(frames_drain(&receiver->received), 1);
	receiver->room = 0;
	for (unsigned i = 0; i < COUNT; i++)
		guest_send(sender, receiver->mac, frame_udp(sender->ipv4, receiver->ipv4, 4000, 0));
	lab_run(lab, 100 * PS_PER_MS);
	assert_in_range(sender->unsent.length, COUNT / 2, COUNT);
	guest_give_room(receiver, UINT_MAX);
	lab_settle(lab);
	assert_int_equal(frames_drain(&receiver->received), COUNT);
}

static void a_paused_outside_can_still_send(void **state)
{
	stall_and_send();
	guest_send_many(receiver, sender, 100, SIZE);
	lab_run(lab, PS_PER_MS);
	assert_int_equal(frames_drain(&sender->received), 100);
}

static void subnet_management_goes_on_while_credit_is_held(void **state)
{
	struct asker *asker = asker_open(lab, "h2");
	struct port *far = lab_port(lab, "h9");

	stall_and_send();
	assert_int_equal(asker_smp(asker, "\1\1", UMAD_SM_ATTR_NODE_INFO, 0, NULL), 0);
	world_disconnect(far);
	sm_sweep(sm);
	lab_run(lab, 200 * PS_PER_MS);
	assert_true(lab_await_sweep(lab, sm).is_up);
	assert_int_equal(guest_count(receiver, ROCE_DROP_STALLED), 0);
}

static void the_administrator_and_counters_outlast_a_stalled_outside(void **state)
{
	struct asker *asker = asker_open(lab, "h2");
	const union ib_gid gid = port_gid(sender->port);
	union mad mad;

	stall_and_send();
	sa_find_path(&asker->client, &asker->query, &gid, IB_PKEY_DEFAULT);
	assert_int_equal(asker_await_query(asker), SA_ANSWERED);
	lab_settle(lab);
	mad_init(&mad, UMAD_CLASS_PERF_MGMT, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS);
	assert_int_equal(asker_ask(asker, mad, receiver->port->settings.lid), 0);
}

/* Every other host sends to h2, so some of them share the stalled flow's cables. */
static void a_stalled_outside_loses_its_own_packets_and_frees_the_fabric(void **state)
{
	struct traffic *victims[13];

	stall_and_send();
	for (unsigned i = 0; i < G_N_ELEMENTS(victims); i++) {
		g_autofree char *name = g_strdup_printf("h%u", 3 + i);

		victims[i] = load_flow(lab, name, "h2", SIZE, 0, 100);
	}
	lab_settle(lab);
	for (unsigned i = 0; i < G_N_ELEMENTS(victims); i++)
		assert_int_equal(load_received(victims[i]), 100);
	assert_int_equal(sender->unsent.length, 0);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	assert_non_null(strstr(lab->log->str, "port 1 has stalled"));

	unsigned kept = COUNT - (unsigned)guest_count(receiver, ROCE_DROP_STALLED);

	assert_in_range(kept, 64, 64 + 32);
	guest_give_room(receiver, UINT_MAX);
	expect_in_order(kept);
}

static void an_outside_that_has_caught_up_is_waited_for_again(void **state)
{
	stall_and_send();
	lab_settle(lab);
	guest_give_room(receiver, UINT_MAX);
	frames_drain(&receiver->received);
	roce_counters(receiver->roce)[ROCE_DROP_STALLED] = 0;
	an_outside_that_pauses_holds_the_sender_back_and_loses_nothing(state);
}

static void an_outside_that_only_trickles_counts_as_stalled(void **state)
{
	stall_and_send();
	for (unsigned i = 0; i < 4; i++) {
		guest_give_room(receiver, 1);
		lab_run(lab, 300 * PS_PER_MS);
	}
	assert_int_equal(sender->unsent.length, 0);
}

static void a_port_that_ends_gives_its_credit_back(void **state)
{
	stall_and_send();
	roce_destroy(g_steal_pointer(&receiver->roce));
	lab_run(lab, 10 * PS_PER_MS);
	assert_int_equal(sender->unsent.length, 0);
	assert_int_equal(lab_drops(lab, DROP_NONE), lab_drops(lab, DROP_NO_QP));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(an_outside_that_pauses_holds_the_sender_back_and_loses_nothing),
		TEST(a_slow_outside_loses_nothing_however_long_it_takes),
		TEST(ip_traffic_is_held_back_alike),
		TEST(a_paused_outside_can_still_send),
		TEST(subnet_management_goes_on_while_credit_is_held),
		TEST(the_administrator_and_counters_outlast_a_stalled_outside),
		TEST(a_stalled_outside_loses_its_own_packets_and_frees_the_fabric),
		TEST(an_outside_that_has_caught_up_is_waited_for_again),
		TEST(an_outside_that_only_trickles_counts_as_stalled),
		TEST(a_port_that_ends_gives_its_credit_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
