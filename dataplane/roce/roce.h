/*
 * A RoCE port: it takes a host's place on one adapter port, for an outside that speaks Ethernet.
 * RoCEv2 crosses the fabric as native packets, and all else through an IPoIB interface of its own.
 * On an Ethernet port there is nothing to translate, and that interface carries every frame.
 */
#pragma once

#include "dataplane/ethernet/port.h"
#include "dataplane/ipoib/ipoib.h"
#include "dataplane/roce/counters.h"

enum {
	/* The longest frame in either direction: a jumbo frame. */
	ROCE_FRAME_MAX = ETH_HLEN + 9216,
};

/*
 * A frame runs from the Ethernet header to the end of the packet: no FCS, no virtio_net_hdr, and
 * no offloads. No call may destroy the caller, or call roce_resume().
 */
struct roce_ops {
	/*
	 * Copies the next frame into ROCE_FRAME_MAX bytes and returns its size. For a longer one,
	 * copy nothing and return its size, and it is counted. It is called only once the last
	 * frame is out of the way. After a 0 it is not called until roce_wake().
	 */
	size_t (*pull)(void *context, uint8_t *frame);
	/*
	 * Takes a whole frame, whose bytes last only for the call. False if there is no room: the
	 * port keeps that frame and the next, and holds credit back, until roce_resume().
	 */
	bool (*deliver)(void *context, const uint8_t *frame, size_t size);
};

struct roce;

/*
 * The outside's MAC must be ipoib_mac_for_guid() of the port, and its MTU roce_mtu(). Destroy the
 * port's other IPoIB interface first. NULL if no queue pair is free, or the port has an outside.
 */
struct roce *roce_create(const struct ipoib_config *config, const struct roce_ops *ops,
			 void *context);
void roce_destroy(struct roce *roce);

/* The outside has frames to pull. It pulls nothing within the call. */
void roce_wake(struct roce *roce);
/* The outside has room again. Frames that have waited are delivered within the call. */
void roce_resume(struct roce *roce);

/*
 * The MTU that lets RoCE fill the link's packets. It exceeds IPoIB's, so the port cuts longer IP
 * packets to size. The outside's routes must not lower it.
 */
unsigned roce_mtu(const struct roce *roce);
/* For ipoib_is_ready() and ipoib_counters(). */
struct ipoib *roce_ipoib(const struct roce *roce);
/* ROCE_COUNTER_COUNT values, which the caller may reset. */
uint64_t *roce_counters(struct roce *roce);
