/* What the worker's own files share. */
#pragma once

#include <sys/epoll.h>

#include "dataplane/live/linger.h"
#include "dataplane/live/pause.h"
#include "dataplane/live/scheduling.h"

enum {
	WORKER_EVENTS = 32
};

struct neighbour {
	struct doorbell *doorbell;
	int fd;
	struct neighbour *next_to_wake;
	bool must_wake;
};

/* A node's `driver_state`. */
struct adopted {
	struct pool *pool;
	unsigned first_slot;
	char *label;
};

struct tap_point {
	struct tap *tap;
	unsigned ring, point;
};

struct worker {
	struct driver driver;
	struct worker_setup setup;
	struct lingering linger;
	struct scheduling scheduling;
	/* A switch has none, so it need not ask the kernel after each yield. */
	bool has_packet_watches;
	bool is_stopping;
	bool is_paused; /* as of its last look at the clock */
	struct interceptor *interceptor;

	GPtrArray *nodes;
	uint64_t handles; /* that its nodes hold */

	struct cable_end **ends; /* by doorbell slot */
	GSList **taps;		 /* likewise, lists of struct tap_point */
	GHashTable *neighbours;	 /* by doorbell */
	struct neighbour *to_wake;

	LIST_HEAD(, poller) pollers;
	int epoll_fd;
	struct epoll_event events[WORKER_EVENTS];
	int event_count;
	ps_t next_poll_ps;

	int job_pipe[2];
	struct watch job_watch;
};

static inline struct worker *worker_of(const struct node *node)
{
	return owner_of(node->driver, struct worker, driver);
}

static inline unsigned worker_slot_count(const struct worker *worker)
{
	return 64 * worker->setup.doorbell->word_count;
}

/* The system call, if one is needed, waits for the end of the turn. */
static inline void worker_ring(struct worker *worker, struct neighbour *neighbour, unsigned slot)
{
	if (!doorbell_ring(neighbour->doorbell, slot) || neighbour->must_wake)
		return;
	neighbour->must_wake = true;
	neighbour->next_to_wake = worker->to_wake;
	worker->to_wake = neighbour;
}

/* Answers a cable's doorbell: takes its packets, and looks at its credit. */
void cable_end_receive(struct cable_end *end);
/* Sends a ready port's credit and a burst of its packets. */
void cable_end_send(struct cable_end *end);
/* The same in a paused fabric: only credit goes, and an adapter lines its packets up. */
void cable_end_send_credit(struct cable_end *end);
void cable_end_retrain(struct port *port);
/* Adds the packets on their way to this end, and its spent credit. */
void cable_end_count(struct cable_end *end, struct worker_census *census);

bool job_init(struct worker *worker, GError **error);
void job_start(struct node *node, struct job *job);
