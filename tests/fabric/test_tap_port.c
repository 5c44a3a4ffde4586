/* The TAP glue, with a socket pair in place of the device: both keep frames apart. */
#include <sys/socket.h>
#include <unistd.h>

#include "control/sm/sm.h"
#include "tests/fabric/ipoib_host.h"
#include "vm/netns/tap_port.h"

struct bench {
	struct lab *lab;
	struct host *peer;
	struct tap_port *tap;
	int tap_fd, kernel_fd;
	GString *events;
};

static void mtu_changed(void *context, unsigned mtu)
{
	g_string_append_printf(((struct bench *)context)->events, "mtu %u;", mtu);
}

static void ready_changed(void *context, bool ready)
{
	g_string_append(((struct bench *)context)->events, ready ? "ready;" : "not ready;");
}

static int set_up(void **state)
{
	struct bench *bench = *state = g_new0(struct bench, 1);
	struct lab *lab = bench->lab = lab_create("single:hosts=2");
	int fds[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds), 0);
	bench->tap_fd = fds[0];
	bench->kernel_fd = fds[1];
	bench->events = g_string_new(NULL);
	bench->tap = tap_port_create(&(struct tap_port_config){
		.ipoib.port = lab_port(lab, "h2"),
		.tap_fd = bench->tap_fd,
		.context = bench,
		.mtu_changed = mtu_changed,
		.ready_changed = ready_changed,
	});
	lab_own(lab, bench->tap, (GDestroyNotify)tap_port_destroy);
	bench->peer = host_create(lab, 1);
	lab_own(lab, sm_create(bench->peer->port, &(struct sm_options){ .engine = ROUTE_MINHOP }),
		(GDestroyNotify)sm_destroy);
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	lab_destroy(bench->lab);
	close(bench->tap_fd);
	close(bench->kernel_fd);
	g_string_free(bench->events, true);
	g_free(bench);
	return 0;
}

static void kernel_send(const struct bench *bench)
{
	g_autoptr(GByteArray) frame = frame_udp("198.18.0.2", "224.0.0.1", 100, 1);

	frame_header(frame)->destination = (struct mac){ { 0x01, 0x00, 0x5e, 0, 0, 1 } };
	assert_int_equal(write(bench->kernel_fd, frame->data, frame->len), frame->len);
}

static void the_mtu_comes_before_ready(void **state)
{
	struct bench *bench = *state;

	lab_settle(bench->lab);
	world_disconnect(lab_port(bench->lab, "h2"));
	assert_string_equal(bench->events->str, "mtu 4092;ready;not ready;");
}

static void one_event_empties_the_queue_and_nothing_polls_it(void **state)
{
	struct bench *bench = *state;

	kernel_send(bench);
	lab_settle(bench->lab);
	frames_drain(&bench->peer->received);
	for (unsigned i = 0; i < 5; i++)
		kernel_send(bench);
	lab_settle(bench->lab);
	assert_int_equal(frames_drain(&bench->peer->received), 0);
	tap_port_readable(bench->tap);
	lab_settle(bench->lab);
	assert_int_equal(frames_drain(&bench->peer->received), 5);
}

static void a_frame_is_written_whole_or_counted_as_lost(void **state)
{
	struct bench *bench = *state;
	uint8_t frame[256];

	lab_settle(bench->lab);
	host_send_arp(bench->peer, "198.18.0.2", NULL);
	lab_settle(bench->lab);
	assert_int_equal(read(bench->kernel_fd, frame, sizeof(frame)), FRAME_IP + 28);
	assert_memory_equal(frame + 10, "\xff\xff\xff\xff\xff\xff", ETH_ALEN);

	shutdown(bench->kernel_fd, SHUT_RD);
	host_send_arp(bench->peer, "198.18.0.2", NULL);
	lab_settle(bench->lab);
	assert_int_equal(ipoib_counters(tap_port_ipoib(bench->tap))[IPOIB_DROP_NOT_TAKEN], 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_mtu_comes_before_ready),
		TEST(one_event_empties_the_queue_and_nothing_polls_it),
		TEST(a_frame_is_written_whole_or_counted_as_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
