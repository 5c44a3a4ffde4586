/* Tells a deadlocked fabric from a slow one, and names the credit loop. */
#pragma once

#include "control/sim/fabric.h"

struct sim_watchdog {
	struct sim_fabric *fabric;
	struct timer timer;
	ps_t window_ps, period_ps;
	uint64_t packet_hops; /* as of the last look */
	/*
	 * NULL until there is a deadlock. Then switch output ports (struct topo_end), each waiting
	 * for credit that only the next can free, and the last for the first.
	 */
	GArray *loop;
};

void sim_watchdog_start(struct sim_watchdog *watchdog, struct sim_fabric *fabric);
/* Runs the fabric, whose senders must be gone, until it has drained or is known not to. */
void sim_watchdog_await_verdict(struct sim_watchdog *watchdog);
/* Also drops its reference to `loop`. */
void sim_watchdog_stop(struct sim_watchdog *watchdog);
