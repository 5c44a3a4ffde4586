/* The operating checklist of the h100-10k design, measured on any fabric. */
#pragma once

#include <jansson.h>

#include "control/sim/fabric.h"

#define SIM_ACCEPTANCE_SIZE (UINT64_C(4) << 20)

/*
 * Tests a fabric that is up, and in the end kills its master. `size` is that of the all-reduces
 * that load the core. Returns {"passed", "items": [{"id", "item", "result", "passed", "value",
 * "unit", "measured"}]}, or NULL if it was interrupted.
 */
json_t *sim_acceptance(struct sim_fabric *fabric, uint64_t size, GError **error);
