/* Typed events: what has changed among links, nodes, sweeps and faults, while anyone listens. */
#pragma once

#include "control/supervisor/fabric.h"

/* Events come of looking now and then. These follow a change, so that none is too brief to see. */
void events_notice_cabling(struct fabric *fabric);
void events_notice_faults(struct fabric *fabric);
