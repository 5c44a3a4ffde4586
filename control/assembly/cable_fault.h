/* A fault on a cable as a user asks for it, for either driver. It acts at both ends. */
#pragma once

#include <jansson.h>

#include "dataplane/base/error.h"
#include "dataplane/link/fault.h"
#include "topo/model.h"

struct cable_fault {
	unsigned id;
	struct topo_end ends[2]; /* the first is the one that was named */
	enum fault_action action;
	double share;
	uint64_t seed;
};

/* Fills in `ends[1]`, or says why `ends[0]` has no cable. */
bool cable_find_peer(const struct topo *topo, struct topo_end ends[2], GError **error);

/* Reads what the request "fault-add" says beside its port. `fault->id` must be set. */
bool cable_fault_read(struct cable_fault *fault, const json_t *request, GError **error);

/* For fault_add() on the port at `ends[side]`. */
struct fault cable_fault_at(const struct cable_fault *fault, unsigned side);

/* A row of a report. The counts are of both ends together. */
json_t *cable_fault_describe(const struct cable_fault *fault, const struct topo *topo,
			     uint64_t packets, uint64_t hits);
