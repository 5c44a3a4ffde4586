#include "vm/qemu/cable.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dataplane/base/compiler.h"
#include "vm/qemu/framing.h"

static_assert((int)ROCE_FRAME_MAX <= (int)TAP_PACKET_MAX, "a capture can hold every frame");

/* A capture's reader does not say when it has made room. */
#define CAPTURE_RETRY_PS PS_PER_MS

enum direction {
	FROM_FAR_END,
	TO_FAR_END,
};

struct ethernet_cable {
	struct ethernet_cable_setup setup;
	struct roce *roce;
	int fd; /* that carries frames; -1 while there is none */
	struct watch watch, listener_watch;
	/* It flushes, so that the frames of one turn of the loop take one system call. */
	struct timer turn;
	struct timer capture_retry;
	struct framing input, output;
};

static struct node *node_of(const struct ethernet_cable *cable)
{
	return cable->setup.ipoib.port->node;
}

static bool captures_have_room(struct ethernet_cable *cable)
{
	for (unsigned i = 0; i < cable->setup.captures->len; i++) {
		const struct ethernet_capture *at =
			&g_array_index(cable->setup.captures, struct ethernet_capture, i);

		if (!tap_room(at->tap, at->ring)) {
			node_timer_start(node_of(cable), &cable->capture_retry, CAPTURE_RETRY_PS);
			return false;
		}
	}
	return true;
}

static void capture(const struct ethernet_cable *cable, enum direction direction,
		    const uint8_t *frame, size_t size)
{
	for (unsigned i = 0; i < cable->setup.captures->len; i++) {
		const struct ethernet_capture *at =
			&g_array_index(cable->setup.captures, struct ethernet_capture, i);

		tap_frame(at->tap, at->ring, at->point + direction, frame, (unsigned)size);
	}
}

static void close_far_end(struct ethernet_cable *cable)
{
	worker_unwatch(cable->setup.worker, cable->fd, &cable->watch);
	close(g_steal_fd(&cable->fd));
	cable->input.start = cable->input.end = cable->output.start = cable->output.end = 0;
}

static void disconnect(struct ethernet_cable *cable, const char *why)
{
	node_log(node_of(cable), "the Ethernet side of %s %s", cable->setup.name, why);
	close_far_end(cable);
	/* Frames may be waiting for room that will never come. */
	node_timer_start(node_of(cable), &cable->turn, 0);
}

static size_t read_socket(struct ethernet_cable *cable, uint8_t *frame)
{
	const uint8_t *bytes;
	size_t size;

	switch (framing_read(&cable->input, cable->fd, &bytes, &size)) {
	case FRAMING_FRAME:
		if (size <= ROCE_FRAME_MAX)
			memcpy(frame, bytes, size);
		return size;
	case FRAMING_CLOSED:
		disconnect(cable, "has hung up");
		return 0;
	case FRAMING_OUT_OF_STEP:
		disconnect(cable, "sent a length that no frame has, and was cut off");
		return 0;
	default:
		return 0;
	}
}

/* A read that fills the buffer may have been cut short, and its headers then say so. */
static size_t read_tap(struct ethernet_cable *cable, uint8_t *frame)
{
	ssize_t size = read(cable->fd, frame, ROCE_FRAME_MAX);

	if (size < 0 && errno == EBADFD)
		disconnect(cable, "has been deleted");
	return (size_t)MAX(size, 0);
}

static size_t pull(void *context, uint8_t *frame)
{
	struct ethernet_cable *cable = context;

	if (cable->fd < 0 || !captures_have_room(cable))
		return 0;

	size_t size = cable->setup.kind == ETHERNET_TAP ? read_tap(cable, frame)
							: read_socket(cable, frame);

	if (size && size <= ROCE_FRAME_MAX)
		capture(cable, FROM_FAR_END, frame, size);
	return size;
}

/* With nobody there, or a TAP device that is down, a frame is lost as on an unplugged cable. */
static bool deliver(void *context, const uint8_t *frame, size_t size)
{
	struct ethernet_cable *cable = context;

	if (cable->fd < 0)
		return true;
	if (!captures_have_room(cable))
		return false;
	if (cable->setup.kind == ETHERNET_TAP) {
		if (write(cable->fd, frame, size) < 0)
			return true;
	} else if (!framing_write(&cable->output, cable->fd, frame, size)) {
		return false;
	} else if (!timer_is_running(&cable->turn)) {
		node_timer_start(node_of(cable), &cable->turn, 0);
	}
	capture(cable, TO_FAR_END, frame, size);
	return true;
}

static void flush(struct ethernet_cable *cable)
{
	framing_flush(&cable->output, cable->fd);
	roce_resume(cable->roce);
}

static void end_turn(struct timer *timer)
{
	flush(owner_of(timer, struct ethernet_cable, turn));
}

static void move_frames(struct ethernet_cable *cable)
{
	flush(cable);
	roce_wake(cable->roce);
}

static void far_end_is_ready(struct watch *watch)
{
	move_frames(owner_of(watch, struct ethernet_cable, watch));
}

static void retry_capture(struct timer *timer)
{
	move_frames(owner_of(timer, struct ethernet_cable, capture_retry));
}

static bool connect_far_end(struct ethernet_cable *cable, int fd, GError **error)
{
	enum watch_mode mode = cable->setup.kind == ETHERNET_TAP ? WATCH_EDGE : WATCH_BOTH_EDGES;

	cable->fd = fd;
	return worker_watch(cable->setup.worker, fd, mode, &cable->watch, error);
}

/* Its last frames may still be unread, while the fabric holds them back. */
static bool has_hung_up(int fd)
{
	return poll(&(struct pollfd){ .fd = fd }, 1, 0) > 0;
}

static void accept_far_end(struct watch *watch)
{
	struct ethernet_cable *cable = owner_of(watch, struct ethernet_cable, listener_watch);
	int fd = accept4(cable->setup.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd < 0)
		return;
	if (cable->fd >= 0 && has_hung_up(cable->fd))
		disconnect(cable, "has hung up");
	if (cable->fd >= 0) {
		node_log(node_of(cable), "%s already has a guest, and has refused a second",
			 cable->setup.name);
		close(fd);
	} else if (connect_far_end(cable, fd, NULL)) {
		node_log(node_of(cable), "a guest has connected to %s", cable->setup.name);
	} else {
		disconnect(cable, "cannot be watched");
	}
}

struct ethernet_cable *ethernet_cable_create(const struct ethernet_cable_setup *setup,
					     GError **error)
{
	static const struct roce_ops ops = { .pull = pull, .deliver = deliver };
	struct ethernet_cable *cable = g_new0(struct ethernet_cable, 1);

	cable->setup = *setup;
	cable->fd = -1;
	cable->watch.ready = far_end_is_ready;
	cable->listener_watch.ready = accept_far_end;
	cable->turn.fire = end_turn;
	cable->capture_retry.fire = retry_capture;
	if (setup->kind == ETHERNET_LISTENER ? worker_watch(setup->worker, setup->fd, WATCH_LEVEL,
							    &cable->listener_watch, error)
					     : connect_far_end(cable, setup->fd, error)) {
		cable->roce = roce_create(&setup->ipoib, &ops, cable);
		if (cable->roce)
			return cable;
		error_failed(error, "the adapter of %s has no free queue pair", setup->name);
	}
	ethernet_cable_destroy(cable);
	return NULL;
}

void ethernet_cable_destroy(struct ethernet_cable *cable)
{
	if (cable->roce)
		roce_destroy(cable->roce);
	if (cable->fd >= 0)
		close_far_end(cable);
	if (cable->setup.kind == ETHERNET_LISTENER) {
		worker_unwatch(cable->setup.worker, cable->setup.fd, &cable->listener_watch);
		close(cable->setup.fd);
	}
	node_timer_stop(node_of(cable), &cable->turn);
	node_timer_stop(node_of(cable), &cable->capture_retry);
	g_free(cable);
}

struct roce *ethernet_cable_roce(const struct ethernet_cable *cable)
{
	return cable->roce;
}

bool ethernet_cable_is_connected(const struct ethernet_cable *cable)
{
	return cable->fd >= 0;
}
