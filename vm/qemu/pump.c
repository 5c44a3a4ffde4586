#include "vm/qemu/pump.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	READ_BYTES = 32 << 10
};

struct pump {
	struct pump_setup setup;
	unsigned source;
	/* Of one that reads. */
	size_t window_bytes, left_bytes;
	/* Of one that writes. */
	GByteArray *pending;
	bool has_all;
};

static void tell(const struct pump *pump, struct message message, const void *bytes)
{
	message.session = pump->setup.session;
	message.stream = pump->setup.stream;
	conduit_send(pump->setup.conduit, message, bytes);
}

static void end(struct pump *pump)
{
	g_clear_handle_id(&pump->source, g_source_remove);
	close(g_steal_fd(&pump->setup.fd));
	if (pump->setup.ended)
		pump->setup.ended(pump->setup.context);
}

static void end_with(struct pump *pump, enum message_kind kind)
{
	tell(pump, (struct message){ .kind = kind }, NULL);
	end(pump);
}

static gboolean readable(int fd, GIOCondition condition, void *data)
{
	struct pump *pump = data;
	uint8_t bytes[READ_BYTES];
	size_t room = MIN(pump->window_bytes, pump->left_bytes);
	ssize_t size = read(fd, bytes, MIN(room, sizeof(bytes)));

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return G_SOURCE_CONTINUE;
	if (size > 0) {
		tell(pump, (struct message){ .kind = MESSAGE_DATA, .size = (uint32_t)size }, bytes);
		pump->window_bytes -= (size_t)size;
		pump->left_bytes -= (size_t)size;
	}
	if (size <= 0 || !pump->left_bytes)
		end_with(pump, MESSAGE_END);
	else if (!pump->window_bytes)
		g_clear_handle_id(&pump->source, g_source_remove);
	return G_SOURCE_CONTINUE;
}

/* A pipe that polls as writable takes PIPE_BUF bytes even if its descriptor blocks. */
static gboolean writable(int fd, GIOCondition condition, void *data)
{
	struct pump *pump = data;
	ssize_t size = write(fd, pump->pending->data, MIN(pump->pending->len, PIPE_BUF));

	if (size < 0) {
		if (errno != EAGAIN && errno != EINTR)
			end_with(pump, MESSAGE_REFUSED);
		return G_SOURCE_CONTINUE;
	}
	g_byte_array_remove_range(pump->pending, 0, (unsigned)size);
	tell(pump, (struct message){ .kind = MESSAGE_TAKEN, .value = (uint32_t)size }, NULL);
	if (!pump->pending->len && pump->has_all)
		end(pump);
	else if (!pump->pending->len)
		g_clear_handle_id(&pump->source, g_source_remove);
	return G_SOURCE_CONTINUE;
}

static void open_window(struct pump *pump, size_t bytes)
{
	pump->window_bytes = MIN(pump->window_bytes + bytes, PUMP_WINDOW_BYTES);
	if (!pump->source && pump->window_bytes)
		pump->source = g_unix_fd_add(pump->setup.fd, G_IO_IN | G_IO_HUP, readable, pump);
}

static void add_pending(struct pump *pump, const uint8_t *bytes, unsigned size)
{
	if (pump->pending->len + size > PUMP_WINDOW_BYTES) {
		end_with(pump, MESSAGE_REFUSED);
		return;
	}
	g_byte_array_append(pump->pending, bytes, size);
	if (!pump->source && size)
		pump->source = g_unix_fd_add(pump->setup.fd, G_IO_OUT, writable, pump);
}

struct pump *pump_new(const struct pump_setup *setup)
{
	struct pump *pump = g_new(struct pump, 1);

	*pump = (struct pump){ .setup = *setup,
			       .left_bytes = SIZE_MAX,
			       .pending = g_byte_array_new() };
	if (setup->direction == PUMP_READS)
		open_window(pump, PUMP_WINDOW_BYTES);
	return pump;
}

void pump_free(struct pump *pump)
{
	g_clear_handle_id(&pump->source, g_source_remove);
	if (!pump_has_ended(pump))
		close(pump->setup.fd);
	g_byte_array_unref(pump->pending);
	g_free(pump);
}

void pump_receive(struct pump *pump, const struct message *message, const uint8_t *bytes)
{
	if (pump_has_ended(pump))
		return;
	if (pump->setup.direction == PUMP_READS) {
		if (message->kind == MESSAGE_TAKEN)
			open_window(pump, message->value);
		else if (message->kind == MESSAGE_REFUSED)
			end(pump);
	} else if (message->kind == MESSAGE_DATA) {
		add_pending(pump, bytes, message->size);
	} else if (message->kind == MESSAGE_END) {
		pump->has_all = true;
		if (!pump->pending->len)
			end(pump);
	}
}

void pump_drain(struct pump *pump)
{
	int waiting = 0;

	if (pump_has_ended(pump))
		return;
	ioctl(pump->setup.fd, FIONREAD, &waiting);
	pump->left_bytes = (size_t)waiting;
	if (!waiting)
		end_with(pump, MESSAGE_END);
}

bool pump_has_ended(const struct pump *pump)
{
	return pump->setup.fd < 0;
}
