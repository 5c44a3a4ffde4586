/* The supervisor's events as a stream of server-sent events. */
#include <string.h>

#include "control/api/member.h"
#include "control/http/relay.h"

enum {
	HEARTBEAT_MS = 15000
};

struct feed {
	struct http_stream stream;
	struct channel *channel; /* always has one call "events-next" open */
	int client_fd;
	GString *unsent;
};

static bool ask_for_more(struct feed *feed, GError **error)
{
	g_autoptr(json_t) request = json_pack("{ss}", "call", "events-next");

	return channel_send(feed->channel, request, NULL, RELAY_TIMEOUT_MS, error);
}

static void append_event(GString *text, const json_t *event)
{
	g_autoptr(GBytes) line = relay_json(event);

	g_string_append_printf(text, "id: %" JSON_INTEGER_FORMAT "\nevent: %s\ndata: %.*s\n",
			       member_integer(event, "id"), member_text(event, "type"),
			       (int)g_bytes_get_size(line),
			       (const char *)g_bytes_get_data(line, NULL));
}

/* Returns false once the fabric or the client has gone. */
static bool refill(struct feed *feed)
{
	enum relay_wait wait = relay_wait(channel_fd(feed->channel), feed->client_fd, HEARTBEAT_MS);
	const json_t *event;
	size_t i;

	if (wait == RELAY_TIMED_OUT)
		g_string_append(feed->unsent, ":\n\n");
	if (wait != RELAY_READY)
		return wait == RELAY_TIMED_OUT;

	g_autoptr(json_t) batch = channel_receive_result(feed->channel, RELAY_TIMEOUT_MS, NULL);

	json_array_foreach(json_object_get(batch, "events"), i, event)
		append_event(feed->unsent, event);
	ask_for_more(feed, NULL);
	return feed->unsent->len;
}

static ssize_t read_feed(struct http_stream *stream, char *bytes, size_t room)
{
	struct feed *feed = (struct feed *)stream;

	if (!feed->unsent->len && !refill(feed))
		return 0;

	ssize_t size = (ssize_t)MIN(room, feed->unsent->len);

	memcpy(bytes, feed->unsent->str, size);
	g_string_erase(feed->unsent, 0, size);
	return size;
}

static void close_feed(struct http_stream *stream)
{
	g_autofree struct feed *feed = (struct feed *)stream;

	channel_free(feed->channel);
	g_string_free(feed->unsent, TRUE);
}

static bool subscribe(struct feed *feed, const struct http_call *call, GError **error)
{
	uint64_t after = 0;

	if (call->last_event_id &&
	    !g_ascii_string_to_unsigned(call->last_event_id, 10, 0, INT64_MAX, &after, NULL))
		return error_input(error, "Last-Event-ID must be the id of an event");

	g_autoptr(json_t) begun =
		relay_call(feed->channel, call->client_fd,
			   json_pack("{ss so*}", "call", "events", "after",
				     call->last_event_id ? json_integer((json_int_t)after) : NULL),
			   NULL, error);

	return begun && ask_for_more(feed, error);
}

bool http_events(const struct http_call *call, struct http_reply *reply, GError **error)
{
	struct feed *feed = g_new(struct feed, 1);

	/* Some clients show nothing, not even the head, before the first bytes of the body. */
	*feed = (struct feed){ { read_feed, close_feed },
			       state_dir_connect(call->dir, error),
			       call->client_fd,
			       g_string_new(":\n\n") };
	if (!feed->channel || !subscribe(feed, call, error)) {
		close_feed(&feed->stream);
		return false;
	}
	reply->stream = &feed->stream;
	return true;
}
