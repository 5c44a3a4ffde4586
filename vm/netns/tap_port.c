#include "vm/netns/tap_port.h"

#include <glib.h>
#include <unistd.h>

struct tap_port {
	struct tap_port_config config;
	struct ipoib *ipoib;
	/* As last reported. */
	unsigned mtu;
	bool ready;
};

/* A read fails when the queue is empty or the device is gone. Either way, an event comes next. */
static size_t pull(void *context, uint8_t *frame)
{
	const struct tap_port *tap = context;
	ssize_t size = read(tap->config.tap_fd, frame, IPOIB_FRAME_MAX);

	/* The kernel may cut a frame short and still give its whole size. */
	return (size_t)CLAMP(size, 0, IPOIB_FRAME_MAX);
}

/* The kernel's stack takes the frame within the call, so a TAP device is never full. */
static bool deliver(void *context, const struct iovec *pieces, unsigned count)
{
	const struct tap_port *tap = context;

	return writev(tap->config.tap_fd, pieces, (int)count) > 0;
}

static void link_changed(void *context)
{
	struct tap_port *tap = context;
	const struct tap_port_config *config = &tap->config;

	if (!tap->ipoib)
		return;
	if (tap->mtu != ipoib_mtu(tap->ipoib)) {
		tap->mtu = ipoib_mtu(tap->ipoib);
		if (config->mtu_changed)
			config->mtu_changed(config->context, tap->mtu);
	}
	if (tap->ready != ipoib_is_ready(tap->ipoib)) {
		tap->ready = !tap->ready;
		if (config->ready_changed)
			config->ready_changed(config->context, tap->ready);
	}
}

struct tap_port *tap_port_create(const struct tap_port_config *config)
{
	static const struct ipoib_ops ops = { pull, deliver, link_changed };
	static const struct ipoib_ops bare_ops = { .link_changed = link_changed };
	struct tap_port *tap = g_new0(struct tap_port, 1);

	tap->config = *config;
	tap->ipoib = ipoib_create(&config->ipoib, config->tap_fd < 0 ? &bare_ops : &ops, tap);
	if (!tap->ipoib) {
		g_free(tap);
		return NULL;
	}
	/* On Ethernet, the link may be ready from the start. */
	link_changed(tap);
	/* Frames that are already queued may have no event left. */
	if (config->tap_fd >= 0)
		ipoib_wake(tap->ipoib);
	return tap;
}

void tap_port_destroy(struct tap_port *tap)
{
	ipoib_destroy(tap->ipoib);
	g_free(tap);
}

void tap_port_readable(struct tap_port *tap)
{
	ipoib_wake(tap->ipoib);
}

struct ipoib *tap_port_ipoib(const struct tap_port *tap)
{
	return tap->ipoib;
}
