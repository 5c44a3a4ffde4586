/*
 * The virtual-time driver: every node in one thread, under one event queue, at true link rates.
 * The same calls give the same bytes at the same times on every run.
 */
#pragma once

#include "dataplane/node/node.h"
#include "dataplane/virtual/agenda.h"

/* The default of `switch_latency_ps`. */
#define WORLD_SWITCH_LATENCY_PS (100 * PS_PER_NS)

/*
 * All are optional. `port` is the sender, and the time is that of the first byte. A packet may be
 * hollow: marks_show() writes it out.
 */
struct world_hooks {
	void *context;
	void (*packet)(void *context, const struct port *port, const struct pkt *pkt);
	void (*flow_control)(void *context, const struct port *port, struct flow_control update);
	/* Whether the cable loses this packet. */
	bool (*loses)(void *context, const struct port *port, const struct pkt *pkt);
	void (*log)(void *context, const struct node *node, const char *text);
};

struct world {
	struct driver driver;
	struct world_hooks hooks;
	/*
	 * From a packet's first byte coming into a switch until it can start to leave. Change it
	 * only with world_set_switch_latency().
	 */
	ps_t switch_latency_ps;
	/* Buffers that have been taken and not yet released. */
	uint64_t buffers_in_use;
	/* How often a packet has been put on a cable. */
	uint64_t packet_hops;
	unsigned jobs_pending;

	struct agenda agenda;
	struct world_buffer *spare_buffers;
	GSList *slabs; /* that they are cut from */
	LIST_HEAD(, cable_wires) cables;
	unsigned cable_count;
	/* Whether any two links have trained to different rates. */
	bool has_mixed_rates;
	unsigned last_rate_mbps;
};

static inline struct world *world_of(const struct node *node)
{
	return owner_of(node->driver, struct world, driver);
}

void world_init(struct world *world);
/* Its cables must be disconnected, and its nodes destroyed. */
void world_clear(struct world *world);

/* Only while nothing is on a cable, as before the first step. */
void world_set_switch_latency(struct world *world, ps_t latency_ps);

void world_connect(struct port *a, struct port *b, struct link_traits link, ps_t delay_ps);

static inline bool world_is_connected(const struct port *port)
{
	return port->driver_state != NULL;
}

/* Pulls the cable out of both its ports. What is on it is lost. */
void world_disconnect(struct port *port);
/* Loses what is on every cable. Before all are pulled, it spares each a search for its own. */
void world_empty_cables(struct world *world);

/* When the next event is due; PS_NEVER if none is left. */
ps_t world_next_event_ps(struct world *world);
/* Runs the next event, unless it comes after `limit_ps`. False if it does, or none is left. */
bool world_step(struct world *world, ps_t limit_ps);
/* Runs every event of the next `duration_ps`, and moves the clock to its end. */
void world_run(struct world *world, ps_t duration_ps);
/* Completes jobs that have been started, so that their owners can be destroyed. */
void world_finish_jobs(struct world *world);
