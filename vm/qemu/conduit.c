#include "vm/qemu/conduit.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <unistd.h>

enum {
	READ_BYTES = 64 << 10
};

struct conduit {
	int fd; /* -1 once freed */
	const struct conduit_ops *ops;
	void *context;
	GByteArray *input, *output;
	unsigned reading, writing; /* sources */
};

static void clear(void *data)
{
	struct conduit *conduit = data;

	g_byte_array_unref(conduit->input);
	g_byte_array_unref(conduit->output);
}

static bool must_wait(void)
{
	return errno == EAGAIN || errno == EINTR;
}

/* False at the end. */
static bool read_more(struct conduit *conduit)
{
	GByteArray *input = conduit->input;
	unsigned had = input->len;
	ssize_t size = read(conduit->fd, g_byte_array_set_size(input, had + READ_BYTES)->data + had,
			    READ_BYTES);
	bool is_open = size > 0 || (size < 0 && must_wait());

	g_byte_array_set_size(input, had + (unsigned)MAX(size, 0));
	return is_open;
}

/* False if the input holds something that is no message. */
static bool pass_messages(struct conduit *conduit)
{
	GByteArray *input = conduit->input;
	struct message message;
	size_t at = 0;

	while (conduit->fd >= 0 && input->len - at >= sizeof(message)) {
		memcpy(&message, input->data + at, sizeof(message));
		if (message.kind > MESSAGE_REFUSED || message.stream >= MESSAGE_STREAMS ||
		    message.size > MESSAGE_SIZE_MAX)
			return false;
		if (input->len - at - sizeof(message) < message.size)
			break;
		conduit->ops->receive(conduit->context, &message,
				      input->data + at + sizeof(message));
		at += sizeof(message) + message.size;
	}
	g_byte_array_remove_range(input, 0, (unsigned)at);
	return true;
}

static gboolean readable(int fd, GIOCondition condition, void *data)
{
	struct conduit *conduit = g_rc_box_acquire(data);

	if (!(read_more(conduit) && pass_messages(conduit)) && conduit->fd >= 0) {
		g_clear_handle_id(&conduit->reading, g_source_remove);
		conduit->ops->closed(conduit->context);
	}
	g_rc_box_release_full(conduit, clear);
	return G_SOURCE_CONTINUE;
}

/* Once the peer has gone, output is thrown away; the reading side reports it. */
static void write_more(struct conduit *conduit)
{
	GByteArray *output = conduit->output;
	ssize_t size = write(conduit->fd, output->data, output->len);

	if (size >= 0 || !must_wait())
		g_byte_array_remove_range(output, 0, size < 0 ? output->len : (unsigned)size);
}

static gboolean writable(int fd, GIOCondition condition, void *data)
{
	struct conduit *conduit = data;

	write_more(conduit);
	if (!conduit->output->len)
		g_clear_handle_id(&conduit->writing, g_source_remove);
	return G_SOURCE_CONTINUE;
}

struct conduit *conduit_new(int fd, const struct conduit_ops *ops, void *context)
{
	struct conduit *conduit = g_rc_box_new(struct conduit);

	g_unix_set_fd_nonblocking(fd, true, NULL);
	*conduit = (struct conduit){
		.fd = fd,
		.ops = ops,
		.context = context,
		.input = g_byte_array_new(),
		.output = g_byte_array_new(),
		.reading = g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, readable, conduit),
	};
	return conduit;
}

void conduit_free(struct conduit *conduit)
{
	g_clear_handle_id(&conduit->reading, g_source_remove);
	g_clear_handle_id(&conduit->writing, g_source_remove);
	close(g_steal_fd(&conduit->fd));
	g_rc_box_release_full(conduit, clear);
}

void conduit_send(struct conduit *conduit, struct message message, const void *bytes)
{
	g_byte_array_append(conduit->output, (const uint8_t *)&message, sizeof(message));
	if (message.size)
		g_byte_array_append(conduit->output, bytes, message.size);
	if (conduit->writing)
		return;
	write_more(conduit);
	if (conduit->output->len)
		conduit->writing = g_unix_fd_add(conduit->fd, G_IO_OUT, writable, conduit);
}

size_t conduit_backlog_bytes(const struct conduit *conduit)
{
	return conduit->output->len;
}
