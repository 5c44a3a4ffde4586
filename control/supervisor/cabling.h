/* Putting cables into the shards' ports, and taking them out. */
#pragma once

#include "control/supervisor/fabric.h"

/* Plugs each cable that is not pulled and whose nodes are on, and unplugs the others. */
bool cabling_update(struct fabric *fabric, GError **error);
/* Only the unplugging. A process that has stopped answering does its part when it goes on. */
void cabling_cut_off(struct fabric *fabric);
