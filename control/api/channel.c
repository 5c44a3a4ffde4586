#include "control/api/channel.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/api/member.h"
#include "dataplane/base/error.h"

enum {
	READ_BYTES = 16 << 10,
	REPLY_TIMEOUT_MS = 5000
};

struct channel {
	int fd;
	GString *line;		/* what has arrived of the next message */
	struct channel_fds fds; /* and its descriptors */
};

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
};

void channel_fds_close(struct channel_fds *fds)
{
	for (unsigned i = 0; i < fds->count; i++)
		if (fds->fd[i] >= 0)
			close(fds->fd[i]);
	fds->count = 0;
}

struct channel *channel_new(int fd)
{
	struct channel *channel = g_new0(struct channel, 1);

	channel->fd = fd;
	channel->line = g_string_new(NULL);
	return channel;
}

void channel_free(struct channel *channel)
{
	if (!channel)
		return;
	channel_fds_close(&channel->fds);
	g_string_free(channel->line, TRUE);
	close(channel->fd);
	g_free(channel);
}

int channel_fd(const struct channel *channel)
{
	return channel->fd;
}

static int64_t deadline_after(int timeout_ms)
{
	if (timeout_ms == CHANNEL_FOREVER)
		return INT64_MAX;
	return g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
}

/* Returns false once the deadline has passed. */
static bool wait_for(const struct channel *channel, short events, int64_t deadline_us)
{
	struct pollfd socket = { .fd = channel->fd, .events = events };
	int64_t left_us = deadline_us - g_get_monotonic_time();

	if (left_us <= 0)
		return false;
	poll(&socket, 1, (int)MIN(left_us / G_TIME_SPAN_MILLISECOND + 1, INT_MAX));
	return true;
}

static ssize_t send_some(int socket, char *bytes, size_t size, const struct channel_fds *fds)
{
	struct iovec part = { .iov_base = bytes, .iov_len = size };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	union rights rights = { .bytes = { 0 } };

	if (fds && fds->count) {
		size_t fd_bytes = fds->count * sizeof(int);

		assert(fds->count <= CHANNEL_MAX_FDS);
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(fd_bytes);
		memcpy(CMSG_DATA(&rights.header), fds->fd, fd_bytes);
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static int append_json(const char *bytes, size_t size, void *line)
{
	g_string_append_len(line, bytes, (gssize)size);
	return 0;
}

bool channel_send(struct channel *channel, const json_t *message, const struct channel_fds *fds,
		  int timeout_ms, GError **error)
{
	int64_t deadline_us = deadline_after(timeout_ms);
	g_autoptr(GString) line = g_string_new(NULL);

	/* jansson builds nothing from a string that is not UTF-8. */
	if (json_dump_callback(message, append_json, line, JSON_COMPACT) < 0)
		return error_input(error, "cannot send a message with text that is not UTF-8");
	g_string_append_c(line, '\n');
	for (size_t done = 0; done < line->len;) {
		ssize_t sent = send_some(channel->fd, line->str + done, line->len - done,
					 done ? NULL : fds);

		if (sent >= 0)
			done += sent;
		else if (errno != EAGAIN && errno != EINTR)
			return error_errno(error, "cannot send to the fabric");
		else if (!wait_for(channel, POLLOUT, deadline_us))
			return error_failed(error, "the fabric took no message for %g s",
					    timeout_ms / 1e3);
	}
	return true;
}

/* Returns false if the message now has more descriptors than it may. */
static bool keep_rights(struct channel_fds *fds, const struct cmsghdr *rights)
{
	size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	bool fits = fds->count + count <= CHANNEL_MAX_FDS;

	for (size_t i = 0; i < count; i++) {
		int fd;

		memcpy(&fd, CMSG_DATA(rights) + i * sizeof(fd), sizeof(fd));
		if (fits)
			fds->fd[fds->count++] = fd;
		else
			close(fd);
	}
	return fits;
}

/* Takes `size` bytes that are known to be waiting, and the descriptors sent with them. */
static bool take(struct channel *channel, char *bytes, size_t size)
{
	union rights rights;
	struct iovec part = { .iov_base = bytes, .iov_len = size };
	struct msghdr header = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = sizeof(rights) };
	ssize_t got = recvmsg(channel->fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (got <= 0)
		return false;
	g_string_append_len(channel->line, bytes, got);
	if (header.msg_controllen && rights.header.cmsg_type == SCM_RIGHTS &&
	    !keep_rights(&channel->fds, &rights.header))
		return false;
	return !(header.msg_flags & MSG_CTRUNC) && channel->line->len <= CHANNEL_MAX_LINE_BYTES;
}

static enum channel_event read_line(struct channel *channel)
{
	const GString *line = channel->line;
	char bytes[READ_BYTES];

	while (!line->len || line->str[line->len - 1] != '\n') {
		ssize_t waiting = recv(channel->fd, bytes, sizeof(bytes), MSG_DONTWAIT | MSG_PEEK);
		const char *end;

		if (waiting < 0 && (errno == EAGAIN || errno == EINTR))
			return CHANNEL_NOTHING_YET;
		if (waiting <= 0)
			return CHANNEL_CLOSED;
		end = memchr(bytes, '\n', waiting);
		if (!take(channel, bytes, end ? end + 1 - bytes : waiting))
			return CHANNEL_CLOSED;
	}
	return CHANNEL_MESSAGE;
}

static void hand_over(struct channel_fds *from, struct channel_fds *to)
{
	if (!to) {
		channel_fds_close(from);
		return;
	}
	*to = *from;
	from->count = 0;
}

enum channel_event channel_try_receive(struct channel *channel, json_t **message,
				       struct channel_fds *fds)
{
	enum channel_event event = read_line(channel);
	g_autoptr(json_t) parsed = NULL;

	*message = NULL;
	if (fds)
		fds->count = 0;
	if (event != CHANNEL_MESSAGE)
		return event;
	parsed = json_loadb(channel->line->str, channel->line->len, 0, NULL);
	if (!json_is_object(parsed))
		return CHANNEL_CLOSED;
	g_string_truncate(channel->line, 0);
	hand_over(&channel->fds, fds);
	*message = g_steal_pointer(&parsed);
	return CHANNEL_MESSAGE;
}

json_t *channel_receive(struct channel *channel, struct channel_fds *fds, int timeout_ms,
			GError **error)
{
	int64_t deadline_us = deadline_after(timeout_ms);
	json_t *message;

	while (channel_try_receive(channel, &message, fds) == CHANNEL_NOTHING_YET) {
		if (!wait_for(channel, POLLIN, deadline_us)) {
			error_failed(error,
				     "the fabric did not answer within %g s; see `ibemu logs`",
				     timeout_ms / 1e3);
			return NULL;
		}
	}
	if (!message)
		error_failed(error, "the fabric ended before it answered; see `ibemu logs`");
	return message;
}

json_t *channel_receive_result(struct channel *channel, int timeout_ms, GError **error)
{
	g_autoptr(json_t) reply = channel_receive(channel, NULL, timeout_ms, error);

	return reply ? channel_result(reply, error) : NULL;
}

json_t *channel_call_with_fds(struct channel *channel, json_t *request,
			      const struct channel_fds *sent, struct channel_fds *received,
			      int timeout_ms, GError **error)
{
	bool asked = channel_send(channel, request, sent, timeout_ms, error);
	g_autoptr(json_t) reply = NULL;
	json_t *result;

	json_decref(request);
	if (received)
		received->count = 0;
	reply = asked ? channel_receive(channel, received, timeout_ms, error) : NULL;
	result = reply ? channel_result(reply, error) : NULL;
	if (!result && received)
		channel_fds_close(received);
	return result;
}

json_t *channel_call(struct channel *channel, json_t *request, int timeout_ms, GError **error)
{
	return channel_call_with_fds(channel, request, NULL, NULL, timeout_ms, error);
}

bool channel_reply(struct channel *channel, json_t *result, const struct channel_fds *fds)
{
	g_autoptr(json_t) reply = json_pack("{s:o}", "result", result ? result : json_object());

	return channel_send(channel, reply, fds, REPLY_TIMEOUT_MS, NULL);
}

bool channel_reply_error(struct channel *channel, const GError *failure)
{
	/* Other domains come from parsers, which fail on bad input. */
	int status = failure->domain == IBEMU_ERROR ? failure->code : IBEMU_ERROR_INPUT;
	g_autoptr(json_t) reply = json_pack("{s:{s:o, s:i}}", "error", "message",
					    channel_text(failure->message), "status", status);

	return channel_send(channel, reply, NULL, REPLY_TIMEOUT_MS, NULL);
}

json_t *channel_result(const json_t *reply, GError **error)
{
	json_t *result = json_object_get(reply, "result");
	const json_t *failure = json_object_get(reply, "error");
	const char *message = member_optional_text(failure, "message");

	if (result)
		return json_incref(result);
	if (!message)
		error_failed(error, "the fabric's reply holds neither a result nor an error");
	else if (member_integer(failure, "status") == IBEMU_ERROR_INPUT)
		error_input(error, "%s", message);
	else
		error_failed(error, "%s", message);
	return NULL;
}

json_t *channel_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}
