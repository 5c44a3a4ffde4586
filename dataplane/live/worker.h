/* The live driver: one process's loop over its nodes, their cables, and its descriptors. */
#pragma once

#include "dataplane/live/cable.h"
#include "dataplane/live/clock.h"
#include "dataplane/live/doorbell.h"
#include "dataplane/live/pool.h"
#include "dataplane/live/tap.h"
#include "dataplane/node/node.h"

struct worker_setup {
	struct doorbell *doorbell;
	int doorbell_fd; /* its eventfd, which the worker takes over */
	struct fabric_clock *clock;
	double slowdown; /* 0 leaves links unpaced */
	ps_t poll_ps;	 /* how long it lingers after any work, whether that pays or not */
	/* `label` is what worker_adopt() was given. */
	void (*log)(void *context, const char *label, const char *text);
	void *context;
};

/* One end of a cable. */
struct plug {
	struct cable *cable;
	unsigned side;
	struct link_traits link;
	/* The far end's. This worker must have met it, unless it is its own. */
	struct doorbell *peer_doorbell;
	unsigned peer_slot;
};

/* Embed one in whatever owns the descriptor. */
struct watch {
	void (*ready)(struct watch *watch);
};

/* Embed one, zeroed, in the owner of shared memory that others write to without a system call. */
struct poller {
	void (*poll)(struct poller *poller);
	/* Has others wake the worker from now on. False if there is already something to poll. */
	bool (*fall_asleep)(struct poller *poller);
	bool is_polled;
	LIST_ENTRY(poller) link;
};

enum watch_mode {
	WATCH_LEVEL,	  /* while it is readable */
	WATCH_EDGE,	  /* each time that more becomes readable */
	WATCH_BOTH_EDGES, /* and each time that it has room again */
};

struct worker;

/* A worker lasts as long as its process. */
struct worker *worker_create(const struct worker_setup *setup, GError **error);
struct driver *worker_driver(struct worker *worker);

/*
 * For each node made with worker_driver(), before it is used. Its ports take the doorbell's slots
 * from `first_slot` on, starting with port 0.
 */
void worker_adopt(struct worker *worker, struct node *node, struct pool *pool, const char *label,
		  unsigned first_slot);
/* Destroys an adopted node, which must have no cable in it. */
void worker_destroy_node(struct node *node);

/* Learns how to wake a neighbour. Takes over the eventfd. */
void worker_meet(struct worker *worker, struct doorbell *doorbell, int doorbell_fd);

void worker_plug(struct worker *worker, struct port *port, const struct plug *plug);
/* Harmless if it has no cable. */
void worker_unplug(struct port *port);

/* Copies what the port of `slot` sends into `ring` of a capture, whatever cable is in it. */
void worker_tap(struct worker *worker, unsigned slot, struct tap *tap, unsigned ring,
		unsigned point);
void worker_untap(struct worker *worker, const struct tap *tap);

bool worker_watch(struct worker *worker, int fd, enum watch_mode mode, struct watch *watch,
		  GError **error);
void worker_unwatch(struct worker *worker, int fd, const struct watch *watch);

/* Polls it at the start of every turn, until it has fallen asleep. */
void worker_poll(struct worker *worker, struct poller *poller);
void worker_stop_polling(struct poller *poller);

/* What a worker has of the fabric's buffers and credit, while no other runs. */
struct worker_census {
	GArray *pkts; /* in its nodes, and on the way to them */
	/* Whether those are as many as it has received or made, and not passed on. */
	bool is_complete;
	uint64_t spent_blocks; /* of its ports' credit, which has not come back */
};

struct worker_census worker_take_census(const struct worker *worker);

/* Runs until a watch calls worker_stop(). */
void worker_run(struct worker *worker);
void worker_stop(struct worker *worker);
