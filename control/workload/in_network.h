/*
 * The ranks of an all-reduce that the switches carry out. Each has one flow, to
 * itself: its numbers out, and their sums back. It makes the numbers up and checks the
 * sums as they pass, with no buffer.
 */
#pragma once

#include "control/workload/run.h"

struct in_network;

struct in_network *in_network_create(struct workload_run *run);
/* These four take NULL, for a run of another kind. */
void in_network_destroy(struct in_network *all);
void in_network_join(struct in_network *all, uint64_t id);
void in_network_start(struct in_network *all);
/* There are TRANSPORT_COUNTERS sums. */
void in_network_add_counters(const struct in_network *all, uint64_t *sums);

void in_network_add_rank(struct in_network *all, unsigned number, struct port *port);
