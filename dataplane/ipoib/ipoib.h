/*
 * IP over InfiniBand in datagram mode (RFC 4391), for an outside that speaks Ethernet: a TAP
 * device or a guest. One instance is a client of one adapter port, in one partition. On an
 * Ethernet port it serves the same outside with plain frames.
 */
#pragma once

#include <linux/virtio_net.h>
#include <sys/uio.h>

#include "dataplane/ipoib/address.h"
#include "dataplane/ipoib/counters.h"

struct port;
struct sa_destination;

enum {
	IPOIB_HEADER_SIZE = 4,
	IPOIB_MTU_MAX = IB_MTU_MAX - IPOIB_HEADER_SIZE,
	/* The longest frame in either direction: the longest IPv6 packet, behind both headers. */
	IPOIB_FRAME_MAX = sizeof(struct virtio_net_hdr) + ETH_HLEN + 40 + UINT16_MAX,
};

/*
 * A frame is a virtio_net_hdr, an Ethernet header and a packet. No call may destroy the caller.
 * Without pull() and deliver() there is no outside: the interface then answers ARP and neighbour
 * discovery for its configured addresses, and drops the rest.
 */
struct ipoib_ops {
	/*
	 * Copies the next frame into IPOIB_FRAME_MAX bytes and returns its size. It is called only
	 * once the last frame is out of the way. After a 0 it is not called until ipoib_wake().
	 */
	size_t (*pull)(void *context, uint8_t *frame);
	/* The first piece holds both headers. The bytes last only for the call. False if lost. */
	bool (*deliver)(void *context, const struct iovec *pieces, unsigned count);
	/* Optional: ipoib_is_ready() or ipoib_mtu() has a new answer. */
	void (*link_changed)(void *context);
};

struct ipoib_config {
	struct port *port;
	/* The partition, wherever the port's table has it; or 0 for the one at `pkey_index`. */
	uint16_t pkey, pkey_index;
	/*
	 * The interface's IPv6 addresses, or zeros. Their groups are joined without waiting for the
	 * outside to report them. Other addresses work too, and IPv4's have no groups.
	 */
	struct in6_addr ipv6, link_local;
	struct in_addr ipv4; /* for the interface's own ARP */
	/* It belongs to a RoCE port: its address says so, and it delivers with no offloads. */
	bool is_roce;
	/* Neighbours may know the port's last interface, so a gratuitous ARP announces this one. */
	bool is_successor;
	/* Optional: it is asking its neighbours who has `ip`, which for IPv4 is mapped. */
	void (*seeks)(void *context, const struct in6_addr *ip);
	void *seeks_context;
};

struct ipoib;

/* The outside's MAC must be ipoib_mac_for_guid() of the port. NULL if no queue pair is free. */
struct ipoib *ipoib_create(const struct ipoib_config *config, const struct ipoib_ops *ops,
			   void *context);
void ipoib_destroy(struct ipoib *ipoib);

/* The port's oldest interface, or NULL. */
struct ipoib *ipoib_at(const struct port *port);

/* The outside has frames to pull. */
void ipoib_wake(struct ipoib *ipoib);

/* Whether the broadcast group, and the groups of the configured addresses, are joined. */
bool ipoib_is_ready(const struct ipoib *ipoib);
/* The longest IP packet, as the broadcast group has it; 0 until that is first joined. */
unsigned ipoib_mtu(const struct ipoib *ipoib);
const struct ipoib_config *ipoib_config(const struct ipoib *ipoib);
/* The broadcast group, whose traits new groups inherit; NULL while it cannot be used. */
const struct sa_destination *ipoib_broadcast(const struct ipoib *ipoib);
/*
 * The administrator knows ports, not their clients. So a client that joins one of the interface's
 * groups holds it here meanwhile, and leaves the leaving to the interface. False for other MGIDs.
 */
bool ipoib_hold_group(struct ipoib *ipoib, const union ib_gid *mgid, bool holds);
/* IPOIB_COUNTER_COUNT values, which the caller may reset. */
uint64_t *ipoib_counters(struct ipoib *ipoib);

/*
 * The queue pair and GID behind a MAC that the outside has resolved, or its own; NULL for any
 * other. With the outside's neighbour table, this leads from an IP address to a GID.
 */
const struct ipoib_address *ipoib_resolve(const struct ipoib *ipoib, struct mac mac);
/* The MAC of the interface at a LID; a stand-in until that has sent ARP or discovery. */
struct mac ipoib_mac_at(const struct ipoib *ipoib, uint16_t lid);
