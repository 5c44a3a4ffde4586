/* A cabled port of a host, which serves either the host's own interface or a guest. */
#pragma once

#include "control/shard/internal.h"
#include "vm/netns/tap_port.h"
#include "vm/qemu/cable.h"

struct interface {
	struct shard *shard;
	const struct topo_interface *plan;
	const struct netns_interface *device; /* NULL without namespaces */
	struct port *port;
	/* One of these two is NULL. */
	struct tap_port *tap;
	struct ethernet_cable *cable;
	bool has_had_guest;
	struct watch watch;
	uint64_t kernel_dropped_before; /* at the last reset */
	GArray *captures;		/* of the Ethernet side; they outlast a guest */
};

struct ipoib_config interface_ipoib_config(const struct interface *interface);
bool interface_open_tap(struct shard *shard, struct interface *interface, GError **error);
void interface_close_tap(struct shard *shard, struct interface *interface);

static inline struct ipoib *interface_ipoib(const struct interface *interface)
{
	return interface->tap ? tap_port_ipoib(interface->tap)
			      : roce_ipoib(ethernet_cable_roce(interface->cable));
}

/* Its port is active, and IPoIB has yet to join its groups. */
static inline bool interface_is_joining(const struct interface *interface)
{
	return interface->port->state == PORT_ACTIVE && !ipoib_is_ready(interface_ipoib(interface));
}
