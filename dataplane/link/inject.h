/* Sending any bytes out of a port. They wait their turn, and take credit, like any packet. */
#pragma once

#include "dataplane/base/error.h"
#include "dataplane/link/port.h"

/* Whether a link can carry these bytes at all: they have an LRH, with a VL that has a lane. */
bool inject_check(const uint8_t *bytes, size_t size, GError **error);

enum inject_outcome {
	INJECT_QUEUED,
	INJECT_NO_ROOM, /* for now: a window of them waits already, or the node has no buffer */
	INJECT_INACTIVE,
};

/* `bytes` runs from the LRH through the VCRC, and has passed inject_check(). */
enum inject_outcome inject_packet(struct port *port, const uint8_t *bytes, size_t size);

/* How many of them have yet to leave. */
unsigned inject_count_waiting(const struct port *port);
