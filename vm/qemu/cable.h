/*
 * The Ethernet side of a RoCE port: a socket that speaks QEMU's `-netdev stream`, or a TAP device.
 * It runs in the packet loop, and never waits for the far end.
 */
#pragma once

#include "dataplane/live/worker.h"
#include "dataplane/roce/roce.h"

enum ethernet_kind {
	ETHERNET_SOCKET,   /* connected; each frame follows its length, in 4 big-endian bytes */
	ETHERNET_LISTENER, /* accepts such sockets, one at a time */
	ETHERNET_TAP,
};

/* Frames from the far end are captured at `point`, and frames to it at the next. */
struct ethernet_capture {
	struct tap *tap;
	unsigned ring, point;
};

struct ethernet_cable_setup {
	struct worker *worker;
	struct ipoib_config ipoib;
	const char *name; /* the interface's; it must last */
	enum ethernet_kind kind;
	int fd;			/* non-blocking; it is taken over, even on failure */
	const GArray *captures; /* of struct ethernet_capture; it may change at any time */
};

struct ethernet_cable;

/* The port must have no IPoIB interface. */
struct ethernet_cable *ethernet_cable_create(const struct ethernet_cable_setup *setup,
					     GError **error);
void ethernet_cable_destroy(struct ethernet_cable *cable);

struct roce *ethernet_cable_roce(const struct ethernet_cable *cable);
bool ethernet_cable_is_connected(const struct ethernet_cable *cable);
