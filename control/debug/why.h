/* Finds what is wrong or slow in a fabric. It is a pure function of two snapshots. */
#pragma once

#include <jansson.h>

#include "control/debug/snapshot.h"

/*
 * Both are of one topology, and only `after` needs its tables. Drops count if the last of them was
 * within `memory_ps`. Returns the report that docs/debugging.md defines.
 */
json_t *why_diagnose(const struct snapshot *before, const struct snapshot *after, ps_t memory_ps);
