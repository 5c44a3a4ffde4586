/* Joins one IPoIB instance to one TAP device. */
#pragma once

#include "dataplane/ipoib/ipoib.h"

struct tap_port_config {
	struct ipoib_config ipoib;
	/*
	 * Non-blocking, with a 10-byte virtio_net_hdr. It stays the caller's. With -1,
	 * IPoIB only resolves addresses.
	 */
	int tap_fd;
	void *context;
	/* Both are optional. The interface should be given the MTU, which comes before `ready`. */
	void (*mtu_changed)(void *context, unsigned mtu);
	void (*ready_changed)(void *context, bool ready);
};

struct tap_port;

/* NULL if the adapter has no free queue pair. */
struct tap_port *tap_port_create(const struct tap_port_config *config);
void tap_port_destroy(struct tap_port *tap);

/*
 * Call it on each edge-triggered event (EPOLLIN | EPOLLET) of the descriptor. It makes no system
 * call: frames are read when the port next transmits, as far as it has credit.
 */
void tap_port_readable(struct tap_port *tap);

/* For ipoib_is_ready() and ipoib_counters(). */
struct ipoib *tap_port_ipoib(const struct tap_port *tap);
