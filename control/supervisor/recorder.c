#include "control/supervisor/recorder.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "dataplane/base/compiler.h"

enum {
	/* Unless the rings fill fast, let records gather, so that writers need not wake us. */
	BUSY_BYTES = 256 << 10,
	GATHER_MS = 2,
	LAST_WRITES_S = 2,
};

struct recorder {
	struct tap_reader reader;
	struct tap *tap;
	struct capture_sink *sink;
	int channel_fd, output_fd;
};

static enum capture_direction direction_of(unsigned point)
{
	return point % 2 ? CAPTURE_B_TO_A : CAPTURE_A_TO_B;
}

static void add_record(struct tap_reader *reader, const struct tap_record *record)
{
	const struct capture_record captured = {
		.link = record->point / 2,
		.direction = direction_of(record->point),
		.time = record->time_ps,
		.bytes = record->bytes,
		.size = record->size,
		.note = record->note,
	};

	capture_sink_add(owner_of(reader, struct recorder, reader)->sink, &captured);
}

static void add_losses(struct tap_reader *reader, unsigned point, uint64_t count)
{
	capture_sink_lose(owner_of(reader, struct recorder, reader)->sink, point / 2,
			  direction_of(point), count);
}

/* False if it is time to stop. */
static bool wait_for_more(const struct recorder *recorder, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = recorder->channel_fd, .events = POLLIN },
		/* With no events asked for, this still tells when a pipe's reader has gone. */
		{ .fd = recorder->output_fd },
		{ .fd = tap_wake_fd(recorder->tap), .events = timeout_ms < 0 ? POLLIN : 0 },
	};

	return poll(fds, G_N_ELEMENTS(fds), timeout_ms) <= 0 || !(fds[0].revents || fds[1].revents);
}

static void record(struct recorder *recorder)
{
	for (;;) {
		size_t bytes = tap_read(recorder->tap, &recorder->reader, false);
		int timeout_ms = 0;

		if (bytes < BUSY_BYTES) {
			capture_sink_flush(recorder->sink, NULL);
			timeout_ms = !bytes && tap_fall_asleep(recorder->tap) ? -1 : GATHER_MS;
		}
		if (capture_sink_is_done(recorder->sink) || !wait_for_more(recorder, timeout_ms))
			break;
	}
	tap_read(recorder->tap, &recorder->reader, true);
}

/* With the supervisor gone, nobody else would end a recorder whose reader has stopped reading. */
static void finish_soon(int signal_number)
{
	alarm(LAST_WRITES_S);
}

int recorder_main(const struct recorder_plan *plan)
{
	struct channel *channel = channel_new(plan->channel_fd);
	struct recorder recorder = {
		.reader = { add_record, add_losses },
		.channel_fd = plan->channel_fd,
		.output_fd = plan->output_fd,
	};
	struct capture_totals totals;
	g_autoptr(GError) error = NULL;

	signal(SIGTERM, finish_soon);
	signal(SIGALRM, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	recorder.tap = tap_attach(plan->tap_fds, &error);
	if (recorder.tap)
		recorder.sink = capture_sink_open(plan->output_fd, &plan->options, &error);
	if (recorder.sink) {
		channel_reply(channel, NULL, NULL);
		record(&recorder);
		if (capture_sink_close(recorder.sink, &totals, &error))
			return !channel_reply(channel,
					      json_pack("{sI sI}", "packets", totals.packets,
							"lost", totals.lost),
					      NULL);
	}
	channel_reply_error(channel, error);
	return EXIT_FAILURE;
}
