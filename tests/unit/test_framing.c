#include <endian.h>
#include <glib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dataplane/base/rng.h"
#include "tests/check.h"
#include "vm/qemu/framing.h"

struct cable {
	int fds[2];
	struct framing output, input;
};

static int set_up(void **state)
{
	struct cable *cable = g_new0(struct cable, 1);

	*state = cable;
	return socketpair(AF_UNIX, SOCK_STREAM, 0, cable->fds);
}

static int tear_down(void **state)
{
	g_autofree struct cable *cable = *state;

	close(cable->fds[0]);
	close(cable->fds[1]);
	return 0;
}

static size_t size_of(unsigned number)
{
	return number % 50 ? 1 + number * 7919 % 9000 : FRAMING_FRAME_MAX;
}

static bool write_numbered(struct cable *cable, unsigned number)
{
	static uint8_t frame[FRAMING_FRAME_MAX];

	memset(frame, (uint8_t)number, size_of(number));
	return framing_write(&cable->output, cable->fds[0], frame, size_of(number));
}

static bool read_numbered(struct cable *cable, unsigned number)
{
	const uint8_t *frame;
	size_t size;
	enum framing_event event = framing_read(&cable->input, cable->fds[1], &frame, &size);

	if (event == FRAMING_NOTHING_YET)
		return false;
	assert_int_equal(event, FRAMING_FRAME);
	assert_int_equal(size, size_of(number));
	assert_int_equal(frame[0], (uint8_t)number);
	assert_memory_equal(frame, frame + 1, size - 1);
	return true;
}

static void frames_stay_whole_and_in_order_however_the_ends_take_turns(void **state)
{
	struct cable *cable = *state;
	struct rng rng = { 1 };
	unsigned written = 0, read = 0, refusals = 0;

	while (read < 5000) {
		for (uint64_t left = rng_below(&rng, 200); left--;)
			if (write_numbered(cable, written))
				written++;
			else
				refusals++;
		framing_flush(&cable->output, cable->fds[0]);
		for (uint64_t left = rng_below(&rng, 200); left--;)
			read += read_numbered(cable, read);
	}
	assert_true(refusals > 0);
}

static void a_frame_may_come_a_byte_at_a_time(void **state)
{
	static const uint8_t bytes[] = { 0, 0, 0, 2, 'h', 'i' };
	struct cable *cable = *state;
	const uint8_t *frame;
	size_t size;

	for (size_t i = 0; i < sizeof(bytes); i++) {
		assert_int_equal(write(cable->fds[0], bytes + i, 1), 1);
		assert_int_equal(framing_read(&cable->input, cable->fds[1], &frame, &size),
				 i + 1 < sizeof(bytes) ? FRAMING_NOTHING_YET : FRAMING_FRAME);
	}
	assert_int_equal(size, 2);
	assert_memory_equal(frame, "hi", 2);
}

static void a_length_beyond_qemus_is_out_of_step(void **state)
{
	const uint32_t length = htobe32(FRAMING_FRAME_MAX + 1);
	struct cable *cable = *state;
	const uint8_t *frame;
	size_t size;

	assert_int_equal(write(cable->fds[0], &length, sizeof(length)), sizeof(length));
	assert_int_equal(framing_read(&cable->input, cable->fds[1], &frame, &size),
			 FRAMING_OUT_OF_STEP);
}

static void there_is_always_room_once_the_peer_has_gone(void **state)
{
	struct cable *cable = *state;
	const uint8_t *frame;
	size_t size;

	shutdown(cable->fds[1], SHUT_RDWR);
	for (unsigned number = 0; number < 500; number++)
		assert_true(write_numbered(cable, number));
	assert_int_equal(framing_read(&cable->input, cable->fds[0], &frame, &size), FRAMING_CLOSED);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(frames_stay_whole_and_in_order_however_the_ends_take_turns),
		TEST(a_frame_may_come_a_byte_at_a_time),
		TEST(a_length_beyond_qemus_is_out_of_step),
		TEST(there_is_always_room_once_the_peer_has_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
