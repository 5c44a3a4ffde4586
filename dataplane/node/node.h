/* What switches and adapters have in common: an identity, ports, and a driver. */
#pragma once

#include <glib.h>

#include "dataplane/base/scout.h"
#include "dataplane/link/port.h"
#include "dataplane/node/driver.h"

/* The values are NodeInfo's. */
enum node_type {
	NODE_ADAPTER = 1,
	NODE_SWITCH = 2,
};

enum {
	NODE_PORTS_MAX = 254,
	NODE_DESCRIPTION_SIZE = 64,
};

/* What the factory gave the node. */
struct node_identity {
	uint64_t guid, system_guid;
	uint32_t vendor_id;
	uint16_t device_id;
	uint8_t port_count;
	char description[NODE_DESCRIPTION_SIZE + 1];
};

struct node_ops {
	/* Takes over packets that the link layer has accepted; see port_free_buffer(). */
	void (*receive)(struct port *port, const struct pkt *pkts, unsigned count);
	/* Called before a port transmits, while its `has_senders` is set. */
	void (*refill)(struct port *port);
	/* Optional. `events` is a set of enum port_event. */
	void (*port_changed)(struct port *port, unsigned events);
	/* Scouts for receive() of `pkt` or, if that is NULL, for refill(); see base/scout.h. */
	void (*scout)(struct scout *scout, const struct port *port, const struct pkt *pkt);
	/* Optional. For node_list_packets(): those that it keeps outside its ports' lanes. */
	void (*list_packets)(const struct node *node, GArray *pkts);
	void (*destroy)(struct node *node);
};

struct node {
	const struct node_ops *ops;
	struct driver *driver;
	void *driver_state;
	enum node_type type;
	struct node_identity identity;
	/* By number. Port 0 is a switch's own management port; an adapter leaves it unused. */
	struct port *ports;
};

/* The ports that can take a cable. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared. */
#define node_foreach_port(each, node) \
	for (struct port *each = (node)->ports + 1; \
	     (each) <= (node)->ports + (node)->identity.port_count; (each)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void node_init(struct node *node, enum node_type type, const struct node_ops *ops,
	       struct driver *driver, const struct node_identity *identity);
/* Releases every packet that the node holds, and frees it. Its clients must be gone. */
void node_destroy(struct node *node);

/* Adds every packet that the node holds to an array of struct pkt. */
void node_list_packets(const struct node *node, GArray *pkts);
void node_list_queue(const struct queue *queue, GArray *pkts);

/* For rare events that a user would want to know of; never for each packet. */
void node_log(struct node *node, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline ps_t node_now(const struct node *node)
{
	return node->driver->now_ps;
}

static inline void node_timer_start(struct node *node, struct timer *timer, ps_t delay_ps)
{
	timer_start(&node->driver->timers, timer, ps_after(node_now(node), delay_ps));
}

static inline void node_timer_stop(struct node *node, struct timer *timer)
{
	timer_stop(&node->driver->timers, timer);
}

static inline void node_job_start(struct node *node, struct job *job)
{
	node->driver->ops->job_start(node, job);
}

/* How many bytes there are at `pkt->bytes`. */
static inline unsigned node_stored_size(const struct node *node, const struct pkt *pkt)
{
	return pkt_is_hollow(pkt) ? node->driver->hollow_size : pkt->size;
}

/* Gives `pkt` room for its bytes, charged to `pkt->vl`; false if there is none now. */
static inline bool node_take_buffer(struct node *node, struct pkt *pkt)
{
	pkt->bytes = node->driver->ops->buffer_take(node, pkt->vl, node_stored_size(node, pkt));
	return pkt->bytes != NULL;
}

static inline void node_share(struct node *node, const struct pkt *pkt, unsigned copies)
{
	node->driver->ops->buffer_share(node, pkt, copies);
}

static inline void node_release(struct node *node, const struct pkt *pkts, unsigned count)
{
	node->driver->ops->buffer_release(node, pkts, count);
}
