/* Nodes that die, are killed, and start. */
#pragma once

#include "control/supervisor/fabric.h"

/* Takes down the links of processes that have died, and gets back the buffers that they held. */
void power_notice_deaths(struct fabric *fabric);

/* For a call that changes the fabric: it would be half done in a process that does not answer. */
bool power_check_steady(struct fabric *fabric, GError **error);

/* Starts the processes of some nodes, unless they run, then their cables and their managers. */
bool power_on(struct fabric *fabric, const bool *nodes, GError **error);
