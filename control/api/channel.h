/*
 * Messages over a Unix stream socket: one JSON object to a line, with descriptors attached.
 *
 *	request  {"call": NAME, ...arguments}
 *	reply    {"result": VALUE} or {"error": {"message": TEXT, "status": 1 or 2}}
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum {
	CHANNEL_MAX_FDS = 250,
	CHANNEL_MAX_LINE_BYTES = 256 << 20,
	CHANNEL_FOREVER = -1, /* as a time limit */
};

/* A sender keeps its descriptors. A receiver owns those that it gets, which close on exec. */
struct channel_fds {
	unsigned count;
	int fd[CHANNEL_MAX_FDS];
};

/* Closes all but those set to -1, and empties the list. */
void channel_fds_close(struct channel_fds *fds);

struct channel;

/* Takes over `fd`, which may be blocking or not. */
struct channel *channel_new(int fd);
void channel_free(struct channel *channel);
int channel_fd(const struct channel *channel);

typedef struct channel channel_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(channel_t, channel_free)

/* Borrows `message`; `fds` may be NULL. A failure may leave half a line: drop the channel. */
bool channel_send(struct channel *channel, const json_t *message, const struct channel_fds *fds,
		  int timeout_ms, GError **error);

enum channel_event {
	CHANNEL_MESSAGE,
	CHANNEL_NOTHING_YET,
	CHANNEL_CLOSED, /* by the peer, or because it sent something that is no message */
};

/*
 * Never blocks, and never reads past the message that it returns, so the socket stays readable
 * while another is waiting. With `fds` NULL, a message's descriptors are closed.
 */
enum channel_event channel_try_receive(struct channel *channel, json_t **message,
				       struct channel_fds *fds);

json_t *channel_receive(struct channel *channel, struct channel_fds *fds, int timeout_ms,
			GError **error);

/* Receives a reply, and returns its result. */
json_t *channel_receive_result(struct channel *channel, int timeout_ms, GError **error);

/* Sends `request`, which it takes over, and returns the reply's result. */
json_t *channel_call(struct channel *channel, json_t *request, int timeout_ms, GError **error);
json_t *channel_call_with_fds(struct channel *channel, json_t *request,
			      const struct channel_fds *sent, struct channel_fds *received,
			      int timeout_ms, GError **error);

/*
 * Each returns false if the peer has gone or does not read. channel_reply() takes over `result`,
 * and NULL stands for an empty object.
 */
bool channel_reply(struct channel *channel, json_t *result, const struct channel_fds *fds);
bool channel_reply_error(struct channel *channel, const GError *failure);

/* A new reference to the result of `reply`, or NULL and its error. */
json_t *channel_result(const json_t *reply, GError **error);

/* A JSON string of any bytes: what is not UTF-8 becomes U+FFFD. NULL gives JSON's null. */
json_t *channel_text(const char *text);
