/* Keeping the faults on cables in step with nodes that start anew, and with recabling. */
#pragma once

#include "control/supervisor/fabric.h"
#include "topo/match.h"

/* Puts the faults back on the ports of some nodes, which have forgotten them. */
void faults_restore(struct fabric *fabric, const bool *nodes);
/* Before the topology changes: ends those on cables that go, and renumbers the rest. */
void faults_follow(struct fabric *fabric, const struct topo_match *change);
