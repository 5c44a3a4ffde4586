/* The verifier's part for adaptive routing: it follows every choice that the groups allow. */
#pragma once

#include "control/routing/credit_loop.h"
#include "control/routing/verify.h"

/* Fills in the report's `choices`, and adds to `waits` what packets for end ports can wait on. */
void route_verify_groups(const struct route_graph *graph, const struct route_tables *tables,
			 struct port_mask *waits, struct route_report *report);
