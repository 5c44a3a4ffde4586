/*
 * All that a node knows of the world. A driver tells its nodes the time, lends them buffers, and
 * moves packets between their ports by the calls in link/port.h. One driver is one thread.
 */
#pragma once

#include <sys/queue.h>

#include "dataplane/base/timer.h"
#include "dataplane/node/pkt.h"

struct node;
struct port;

/* A long computation, kept off the packet loop. */
struct job {
	void (*work)(struct job *job); /* perhaps in another thread: it must touch no node */
	void (*done)(struct job *job); /* afterwards, in the driver's thread */
};

struct driver_ops {
	/* Room for `size` bytes, or NULL while the node has used up its quota for that VL. */
	uint8_t *(*buffer_take)(struct node *node, unsigned vl, unsigned size);
	/* The bytes of `pkt` get `copies` more handles, each of which must be released. */
	void (*buffer_share)(struct node *node, const struct pkt *pkt, unsigned copies);
	bool (*buffer_is_shared)(const struct pkt *pkt);
	void (*buffer_release)(struct node *node, const struct pkt *pkts, unsigned count);
	/* Takes a link down at both ends, and up again if their `limits` allow. */
	void (*retrain)(struct port *port);
	void (*job_start)(struct node *node, struct job *job);
	void (*log)(struct node *node, const char *text);
};

struct driver {
	const struct driver_ops *ops;
	ps_t now_ps;
	struct timer_heap timers;
	/* Ports that have packets or credit to send; see port_next_ready(). */
	TAILQ_HEAD(port_list, port) ready;
	/* How far an adapter may build packets ahead of the wire, on each VL. */
	unsigned send_ahead_blocks;
	/* Links run at 1/slowdown of their rate, so timeouts must be as much longer. At least 1. */
	double slowdown;
	/* How long the driver may keep nodes from running. The transport allows for that. */
	ps_t stall_ps;
	/* The bytes that a hollow packet keeps; 0 if adapters may send none. See hollow.h. */
	unsigned hollow_size;
};
