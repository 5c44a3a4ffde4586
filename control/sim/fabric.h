/* A fabric in virtual time under its subnet managers: what every simulation runs on. */
#pragma once

#include "control/assembly/managers.h"
#include "control/assembly/virtual_fabric.h"
#include "control/sm/sm.h"
#include "dataplane/base/error.h"

struct sim_progress {
	const char *phase;
	ps_t elapsed_ps; /* in that phase */
	double share;	 /* of it that is done; negative if nobody knows */
};

/* The simulation reads no clock and catches no signal, so it keeps calling someone who does. */
struct sim_observer {
	/* Optional. Called many times a second; returns false to stop the simulation. */
	bool (*pulse)(void *context, const struct sim_progress *progress);
	void *context;
};

struct sim_settings {
	struct sm_options manager; /* apart from what the topology gives: policy and priority */
	ps_t switch_latency_ps;
	struct sim_observer observer;
};

struct sim_manager {
	struct manager_place place;
	struct sm *sm; /* NULL once its host is killed */
};

/* Something that a node logged, or that was done to the fabric. */
struct sim_event {
	ps_t time_ps;
	uint32_t node; /* TOPO_NONE for the latter */
	char *text;
};

struct sim_fabric {
	struct virtual_fabric virtual;
	const struct topo *topo;
	struct sim_settings settings;
	GArray *managers;	   /* struct sim_manager */
	GArray *events;		   /* struct sim_event */
	bool *is_dead;		   /* by node */
	bool *is_pulled;	   /* by cable */
	struct topo_cable *cables; /* the topology's, at the rates that they now have */
	ps_t bring_up_ps;	   /* how long that took */
	struct timer convergence;  /* of Ethernet's routes */

	struct sim_progress progress;
	ps_t phase_start_ps;
	unsigned steps;
	bool is_interrupted;
};

/* Cabled, with empty tables. `topo` must outlast it. */
struct sim_fabric *sim_fabric_create(const struct topo *topo, const struct sim_settings *settings);
/* The clients of its adapters, other than its managers, must be gone. */
void sim_fabric_destroy(struct sim_fabric *fabric);

typedef struct sim_fabric sim_fabric_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sim_fabric_t, sim_fabric_destroy)

/* Starts the managers, and runs until every subnet is up and every standby stands by. */
bool sim_fabric_bring_up(struct sim_fabric *fabric, GError **error);

/* Whether each living manager is at rest, as the master of a subnet that is up or as a standby. */
bool sim_fabric_is_managed(const struct sim_fabric *fabric);
/* The status of the first master. Zeroed if there is none. */
struct sm_status sim_fabric_master(const struct sim_fabric *fabric);

/* Names what the observer hears of from now on. */
void sim_fabric_begin(struct sim_fabric *fabric, const char *phase);
/* Runs an event. False if none comes by `limit_ps`, or if the observer has asked to stop. */
bool sim_fabric_step(struct sim_fabric *fabric, ps_t limit_ps);
/* Fails if the observer has asked to stop. */
bool sim_fabric_may_go_on(const struct sim_fabric *fabric, GError **error);

/* Pulls a cable, or plugs it in again. It stays dark while a node at either end is dead. */
void sim_fabric_set_link(struct sim_fabric *fabric, uint32_t cable, bool is_up);
void sim_fabric_set_rate(struct sim_fabric *fabric, uint32_t cable, const struct topo_link *link);
/* The node's links go down, and its managers end. */
void sim_fabric_kill(struct sim_fabric *fabric, uint32_t node);
/* For a dead node. A switch starts as from the factory, and an adapter gets its managers anew. */
void sim_fabric_start(struct sim_fabric *fabric, uint32_t node);

/* A filter's `resolve`, whose context is the fabric. */
bool sim_fabric_resolve(void *context, const char *name, GArray *lids, GError **error);

void sim_fabric_note(struct sim_fabric *fabric, const char *text);
/* The events from number `first` on, with times that count from `origin_ps`. */
GArray *sim_fabric_copy_events(const struct sim_fabric *fabric, unsigned first, ps_t origin_ps);

static inline ps_t sim_fabric_now(const struct sim_fabric *fabric)
{
	return fabric->virtual.world.driver.now_ps;
}

static inline struct port *sim_fabric_port(const struct sim_fabric *fabric, struct topo_end end)
{
	return virtual_fabric_port(&fabric->virtual, end);
}

static inline struct timer_heap *sim_fabric_timers(struct sim_fabric *fabric)
{
	return &fabric->virtual.world.driver.timers;
}
