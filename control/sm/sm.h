/*
 * The built-in subnet manager and administrator. It is a client of one adapter port, and knows
 * only its options and what management packets tell it.
 */
#pragma once

#include "control/routing/engine.h"
#include "dataplane/node/node.h"
#include "topo/policy.h"

struct sm;

/* The values are SMInfo's. */
enum sm_state {
	SM_NOT_ACTIVE,
	SM_DISCOVERING,
	SM_STANDBY,
	SM_MASTER,
};

const char *sm_state_name(enum sm_state state);

struct sm_options {
	enum route_engine engine;
	/*
	 * Rounded up to 4.096 us times a power of two, and at most 2.1 s.
	 * 0 or PS_NEVER for none.
	 */
	ps_t hoq_life_ps;
	unsigned priority;
	/*
	 * What it points to must outlast the manager.
	 * Tables of which it says nothing are left alone.
	 */
	struct topo_policy policy;
	/* Optional: a sweep has ended, well or badly. It must not destroy the manager. */
	void (*swept)(void *context);
	void *context;
};

struct sm_status {
	enum sm_state state;
	unsigned priority;
	uint64_t master_guid; /* of the port that a standby watches */
	bool awaits_handover; /* it outranks that one */
	bool is_up;	      /* the last sweep made every port that it found active */
	bool is_sweeping;     /* or about to */
	unsigned sweeps;
	enum route_engine engine; /* that made the tables */
	/* Why that is not the engine asked for, or why the subnet is not up; otherwise NULL. */
	const char *notice;
	unsigned switches, end_ports;
	unsigned silent_ports; /* whose link is up, but whose far end did not answer */
	unsigned groups;
	uint64_t gets, sets; /* SMPs so far, without retries */
};

/*
 * It discovers the subnet at once, and becomes its master or stands by. A master sweeps whatever
 * traps report. NULL if the port has a manager.
 */
struct sm *sm_create(struct port *port, const struct sm_options *options);
/* The subnet goes on as it was set. A routing job that is under way frees itself when done. */
void sm_destroy(struct sm *sm);

/* For ports that are yet to be found. The partitions, and their known members, must be the same. */
void sm_renew_partitions(struct sm *sm, GPtrArray *partitions);

/* Discovers the subnet again, after any sweep that is under way, and sets what has changed. */
void sm_sweep(struct sm *sm);

/* The notice lasts until the manager next runs. */
struct sm_status sm_status(const struct sm *sm);
