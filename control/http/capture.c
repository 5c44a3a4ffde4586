/* A capture as a download: its recorder writes into a pipe, whose other end is the body. */
#include <fcntl.h>
#include <unistd.h>

#include "control/api/member.h"
#include "control/http/relay.h"

enum {
	TOTALS_TIMEOUT_MS = 10000
};

struct download {
	struct http_stream stream;
	struct channel *channel; /* the capture ends when this closes */
	int pipe_fd, client_fd;
};

static bool has_ended_well(struct download *download)
{
	g_autoptr(json_t) totals =
		channel_receive_result(download->channel, TOTALS_TIMEOUT_MS, NULL);

	return totals != NULL;
}

static ssize_t read_download(struct http_stream *stream, char *bytes, size_t room)
{
	struct download *download = (struct download *)stream;

	if (relay_wait(download->pipe_fd, download->client_fd, CHANNEL_FOREVER) != RELAY_READY)
		return -1;

	ssize_t size = read(download->pipe_fd, bytes, room);

	return size || has_ended_well(download) ? size : -1;
}

static void close_download(struct http_stream *stream)
{
	g_autofree struct download *download = (struct download *)stream;

	channel_free(download->channel);
	close(download->pipe_fd);
}

static const char *format_of(const struct http_call *call)
{
	const char *format = member_optional_text(call->arguments, "format");

	return format ? format : "pcapng";
}

static const char *media_type_of(const char *format)
{
	if (g_str_equal(format, "text"))
		return "text/plain; charset=utf-8";
	return g_str_equal(format, "json") ? "application/x-ndjson" : "application/octet-stream";
}

static bool arm(const struct http_call *call, struct channel *channel, int output_fd,
		GError **error)
{
	const struct channel_fds output = { .count = 1, .fd = { output_fd } };
	json_t *request = relay_request(call);

	json_object_update_new(request, json_pack("{ss ss}", "format", format_of(call), "label",
						  "an HTTP client"));

	g_autoptr(json_t) armed = relay_call(channel, call->client_fd, request, &output, error);

	if (!armed)
		return false;

	g_autoptr(json_t) wait =
		json_pack("{ss sO}", "call", "capture-wait", "id", json_object_get(armed, "id"));

	return channel_send(channel, wait, NULL, TOTALS_TIMEOUT_MS, error);
}

bool http_capture(const struct http_call *call, struct http_reply *reply, GError **error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");

	struct download *download = g_new(struct download, 1);

	*download = (struct download){ { read_download, close_download },
				       state_dir_connect(call->dir, error),
				       ends[0],
				       call->client_fd };

	bool is_armed = download->channel && arm(call, download->channel, ends[1], error);

	close(ends[1]);
	if (!is_armed) {
		close_download(&download->stream);
		return false;
	}
	reply->media_type = media_type_of(format_of(call));
	reply->stream = &download->stream;
	return true;
}
