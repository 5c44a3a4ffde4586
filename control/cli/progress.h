/* Watches a simulation: shows its progress on a terminal, and stops it at Ctrl-C. */
#pragma once

#include "control/sim/fabric.h"

struct progress {
	bool is_wanted; /* standard error is a terminal */
	bool is_shown;
	int64_t next_us; /* of the monotonic clock */
};

/* From now on SIGINT and SIGTERM only ask the simulation to stop. A second one ends the program. */
struct sim_observer progress_start(struct progress *progress);
/* Wipes the line, so that something else can be printed. */
void progress_hide(struct progress *progress);

/* Ends the program by the signal that stopped the simulation, if one did, as a shell expects. */
void progress_obey_signal(void);
