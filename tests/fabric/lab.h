/* A fabric in virtual time for one test. Any mistake in using it fails the test. */
#pragma once

#include "control/assembly/virtual_fabric.h"
#include "control/sm/sm.h"
#include "tests/check.h"

struct lab {
	struct virtual_fabric fabric;
	struct topo *topo;
	GString *log;  /* what the nodes logged, as lines of "NODE: text" */
	GArray *owned; /* see lab_own() */
};

/* From a generator spec or a path; from YAML; or from a topology, which it takes over. */
struct lab *lab_create(const char *spec);
struct lab *lab_create_from_text(const char *yaml);
struct lab *lab_adopt(struct topo *topo);
/* Also checks that every buffer has come back. */
void lab_destroy(struct lab *lab);

/* Has lab_destroy() end a client of an adapter. The last one added is ended first. */
void lab_own(struct lab *lab, void *client, GDestroyNotify destroy);

/* "leaf1:3", "h1/ib1:1", "h1" or, for a switch's port 0, "leaf1". */
struct port *lab_port(struct lab *lab, const char *name);

static inline ps_t lab_now(const struct lab *lab)
{
	return lab->fabric.world.driver.now_ps;
}

static inline void lab_run(struct lab *lab, ps_t duration_ps)
{
	world_run(&lab->fabric.world, duration_ps);
}

/* Runs until no event is left, which must be within ten seconds of fabric time. */
void lab_settle(struct lab *lab);

/*
 * Starts a manager on the first subnet, and runs until that is up. NULL `options` ask for ftree,
 * with adaptive routing and congestion control if the topology has them. The lab owns the manager.
 */
struct sm *lab_manage(struct lab *lab, const struct sm_options *options);
/* From a spec, with the default manager, whose subnet is up. */
struct lab *lab_create_managed(const char *spec);
/* Runs until the manager has no sweep left to do, and tells how that ended. */
struct sm_status lab_await_sweep(struct lab *lab, const struct sm *sm);

/* Over all ports. DROP_NONE stands for every kind. */
uint64_t lab_drops(struct lab *lab, enum drop drop);
