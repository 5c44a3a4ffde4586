/* Why built-in traffic has stopped with packets still in the fabric. */
#pragma once

#include "control/supervisor/fabric.h"

/*
 * Adds "deadlock" and "stalled" to a run's report. If it `stands_still`, one is true: the first if
 * queues wait for each other in a circle, and otherwise the second, as behind a port that grants no
 * credit. A stalled run also gets a "failure", unless it has one.
 */
void standstill_describe(struct fabric *fabric, bool stands_still, json_t *report);
