#include "pcap/output.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

enum {
	WRITE_SIZE = 256 * 1024,
};

void output_init(struct output *output, int fd, const char *label)
{
	*output = (struct output){
		.buffer = g_string_new(NULL),
		.packet_ends = g_array_new(false, false, sizeof(size_t)),
		.fd = fd,
		.label = g_strdup(label),
	};
}

void output_clear(struct output *output)
{
	g_string_free(output->buffer, true);
	g_array_unref(output->packet_ends);
	g_free(output->label);
}

/* Returns how many bytes were written. */
static size_t write_buffer(struct output *output)
{
	const GString *buffer = output->buffer;
	size_t done = 0;

	while (done < buffer->len && !output->failure) {
		ssize_t written = write(output->fd, buffer->str + done, buffer->len - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ output->fd, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			output->failure = errno;
	}
	return done;
}

/* Counts the packets that lie wholly in the first `size` bytes, and returns where they end. */
static size_t count_packets(struct output *output, size_t size)
{
	const size_t *ends = (const size_t *)(void *)output->packet_ends->data;
	unsigned count = output->packet_ends->len;

	while (count && ends[count - 1] > size)
		count--;
	output->packets_written += count;
	return count ? ends[count - 1] : 0;
}

/* Fails on a pipe, whose reader has gone anyway. */
static bool take_back(int fd, size_t size)
{
	off_t end = lseek(fd, -(off_t)size, SEEK_CUR);

	return end >= 0 && ftruncate(fd, end) == 0;
}

static bool explain_failure(const struct output *output, GError **error)
{
	const char *advice = "";

	if (output->failure == EPIPE)
		return error_failed(error, "cannot write %s: its reader has gone", output->label);
	if (output->failure == ENOSPC || output->failure == EDQUOT || output->failure == EFBIG)
		advice = "; make room, or keep less with --snaplen, --filter or -c";
	return error_failed(error, "cannot write %s after %" PRIu64 " packets: %s%s", output->label,
			    output->packets_written, g_strerror(output->failure), advice);
}

bool output_flush(struct output *output, GError **error)
{
	size_t written = write_buffer(output);
	size_t whole = count_packets(output, written);

	if (output->failure && written > whole)
		take_back(output->fd, written - whole);
	g_string_truncate(output->buffer, 0);
	g_array_set_size(output->packet_ends, 0);
	return !output->failure || explain_failure(output, error);
}

void output_end_packet(struct output *output)
{
	g_array_append_val(output->packet_ends, output->buffer->len);
	if (output->buffer->len >= WRITE_SIZE)
		output_flush(output, NULL);
}
