/* A host's network interface: a TAP device, worked from outside the host's namespaces. */
#pragma once

#include <net/ethernet.h>
#include <netinet/in.h>
#include <stdint.h>

#include "dataplane/base/error.h"

/* An address of all zeros is left out. */
struct netns_interface_spec {
	const char *name;
	uint8_t mac[ETH_ALEN];
	unsigned mtu;
	struct in_addr ipv4;
	unsigned ipv4_prefix_bits;
	struct in6_addr ipv6;
	unsigned ipv6_prefix_bits;
	struct in6_addr link_local; /* in place of the one that the kernel derives from the MAC */
};

/* A process that uses the interface needs both descriptors. */
struct netns_interface {
	/* Non-blocking. Each frame follows a 10-byte virtio_net_hdr: checksum and TCP offloads. */
	int tap_fd;
	int route_fd; /* a netlink socket inside the host */
	int index;    /* the kernel's, inside the host */
};

/* Makes the interface, up, in the calling thread's network namespace. */
bool netns_interface_create(struct netns_interface *interface,
			    const struct netns_interface_spec *spec, GError **error);
void netns_interface_close(struct netns_interface *interface);

/* Brings up `lo` in the calling thread's network namespace. */
bool netns_loopback_up(GError **error);

/* Any process may call this at any time. Below 1,280 bytes the kernel turns IPv6 off. */
bool netns_interface_set_mtu(const struct netns_interface *interface, unsigned mtu, GError **error);

/* Either way, the kernel's queued frames and its neighbours are forgotten. */
void netns_interface_set_carrier(const struct netns_interface *interface, bool is_on);

/* Packets that the kernel dropped at a full TAP queue. For one process at a time. */
bool netns_interface_tx_dropped(const struct netns_interface *interface, uint64_t *packets,
				GError **error);
