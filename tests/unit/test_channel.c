#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/api/channel.h"
#include "dataplane/base/error.h"
#include "tests/check.h"

struct pair {
	struct channel *near, *far;
};

static int open_pair(void **state)
{
	struct pair *pair = g_new(struct pair, 1);
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	*pair = (struct pair){ channel_new(ends[0]), channel_new(ends[1]) };
	*state = pair;
	return 0;
}

static int close_pair(void **state)
{
	struct pair *pair = *state;

	channel_free(pair->near);
	channel_free(pair->far);
	g_free(pair);
	return 0;
}

static void write_raw(struct channel *channel, const char *bytes)
{
	assert_int_equal(write(channel_fd(channel), bytes, strlen(bytes)), strlen(bytes));
}

static void send_number(struct channel *channel, int number, const struct channel_fds *fds)
{
	g_autoptr(json_t) message = json_pack("{s:i}", "n", number);

	assert_true(channel_send(channel, message, fds, 0, NULL));
}

static json_int_t receive_number(struct channel *channel, struct channel_fds *fds)
{
	g_autoptr(json_t) message = NULL;

	assert_int_equal(channel_try_receive(channel, &message, fds), CHANNEL_MESSAGE);
	return json_integer_value(json_object_get(message, "n"));
}

static void half_a_line_waits_for_the_rest(void **state)
{
	struct pair *pair = *state;
	json_t *message;

	write_raw(pair->near, "{\"n\"");
	assert_int_equal(channel_try_receive(pair->far, &message, NULL), CHANNEL_NOTHING_YET);
	write_raw(pair->near, ":7}\n{\"n\":8}\n");
	assert_int_equal(receive_number(pair->far, NULL), 7);
	assert_int_equal(receive_number(pair->far, NULL), 8);
	assert_int_equal(channel_try_receive(pair->far, &message, NULL), CHANNEL_NOTHING_YET);
}

static void descriptors_stay_with_their_message(void **state)
{
	struct pair *pair = *state;
	struct channel_fds sent = { .count = CHANNEL_MAX_FDS };
	struct channel_fds received;

	for (unsigned i = 0; i < sent.count; i++)
		sent.fd[i] = STDERR_FILENO;
	send_number(pair->near, 1, NULL);
	send_number(pair->near, 2, &sent);
	send_number(pair->near, 3, NULL);
	assert_int_equal(receive_number(pair->far, &received), 1);
	assert_int_equal(received.count, 0);
	assert_int_equal(receive_number(pair->far, &received), 2);
	assert_int_equal(received.count, CHANNEL_MAX_FDS);
	assert_int_equal(fcntl(received.fd[0], F_GETFD), FD_CLOEXEC);
	channel_fds_close(&received);
	assert_int_equal(receive_number(pair->far, &received), 3);
	assert_int_equal(received.count, 0);
}

static void unwanted_descriptors_are_closed(void **state)
{
	struct pair *pair = *state;
	int ends[2];
	char byte;

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	send_number(pair->near, 1, &(struct channel_fds){ 1, { ends[1] } });
	close(ends[1]);
	receive_number(pair->far, NULL);
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);
}

static void a_line_that_is_no_object_closes_the_channel(void **state)
{
	struct pair *pair = *state;
	json_t *message;

	write_raw(pair->near, "[1]\n{}\n");
	assert_int_equal(channel_try_receive(pair->far, &message, NULL), CHANNEL_CLOSED);
	assert_int_equal(channel_try_receive(pair->far, &message, NULL), CHANNEL_CLOSED);
}

static void a_peer_that_has_gone_is_an_error_and_no_signal(void **state)
{
	struct pair *pair = *state;
	g_autoptr(GError) error = NULL;

	g_clear_pointer(&pair->far, channel_free);
	assert_null(channel_call(pair->near, json_object(), CHANNEL_FOREVER, &error));
	assert_true(g_error_matches(error, IBEMU_ERROR, IBEMU_ERROR_FAILED));
}

static void a_peer_that_does_not_read_runs_out_the_time_limit(void **state)
{
	struct pair *pair = *state;
	g_autofree char *text = g_strnfill(4 << 20, 'x');
	g_autoptr(json_t) message = json_pack("{s:s}", "text", text);

	assert_false(channel_send(pair->near, message, NULL, 0, NULL));
	assert_null(channel_receive(pair->far, NULL, 0, NULL));
}

static void a_call_returns_the_result(void **state)
{
	struct pair *pair = *state;
	g_autoptr(json_t) result = NULL;

	assert_true(channel_reply(pair->far, json_integer(42), NULL));
	result = channel_call(pair->near, json_pack("{s:i}", "n", 5), 0, NULL);
	assert_int_equal(json_integer_value(result), 42);
	assert_int_equal(receive_number(pair->far, NULL), 5);
}

static void an_error_keeps_its_words_and_status(void **state)
{
	struct pair *pair = *state;
	g_autoptr(GError) sent = NULL;
	g_autoptr(GError) received = NULL;

	error_input(&sent, "no node 'h\xff'\n100%%");
	assert_true(channel_reply_error(pair->far, sent));
	assert_null(channel_call(pair->near, json_object(), 0, &received));
	assert_int_equal(received->code, IBEMU_ERROR_INPUT);
	assert_string_equal(received->message, "no node 'h\ufffd'\n100%");
}

#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(half_a_line_waits_for_the_rest),
		PAIR_TEST(descriptors_stay_with_their_message),
		PAIR_TEST(unwanted_descriptors_are_closed),
		PAIR_TEST(a_line_that_is_no_object_closes_the_channel),
		PAIR_TEST(a_peer_that_has_gone_is_an_error_and_no_signal),
		PAIR_TEST(a_peer_that_does_not_read_runs_out_the_time_limit),
		PAIR_TEST(a_call_returns_the_result),
		PAIR_TEST(an_error_keeps_its_words_and_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
