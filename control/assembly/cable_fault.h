/* A fault on a cable as a user asks for it, for either driver. */
#pragma once

#include <jansson.h>

#include "dataplane/base/error.h"
#include "dataplane/link/fault.h"
#include "topo/model.h"

struct cable_fault {
	unsigned id;
	struct topo_end ends[2]; /* the first is the one that was named */
	json_t *settings;	 /* checked, with the defaults filled in */
	json_t *lids;		 /* of each name in the filter */
};

/* Fills in `ends[1]`, or says why `ends[0]` has no cable. */
bool cable_find_peer(const struct topo *topo, struct topo_end ends[2], GError **error);

/* Reads what the request "fault-add" says beside its port. `fault->id` must be set. */
bool cable_fault_read(struct cable_fault *fault, const json_t *request, GError **error);
/* Whether it can act on its cable, once it has been read. */
bool cable_fault_check(const struct cable_fault *fault, const struct topo *topo, GError **error);
/* Checks the filter, and looks up its names. */
bool cable_fault_resolve(struct cable_fault *fault, const struct lid_names *names, GError **error);
/* Takes a struct cable_fault, so that an array can call it. */
void cable_fault_clear(void *fault);

/* Adds it to the port at `ends[side]`, if it acts there. It must have been resolved. */
void cable_fault_put(const struct cable_fault *fault, unsigned side, struct port *port);

/* A row of a report. The counts are of both ends together. */
json_t *cable_fault_describe(const struct cable_fault *fault, const struct topo *topo,
			     uint64_t packets, uint64_t hits);
