/* What a command line may change in a topology, before anything else has used it. */
#pragma once

#include "topo/model.h"

/* Takes the partitions from OpenSM's partitions.conf, and gives the hosts their interfaces. */
bool topo_use_partitions(struct topo *topo, const char *path, GError **error);

/* "HOST" or "HOST:PRIORITY". */
bool topo_use_master(struct topo *topo, const char *text, GError **error);
/* Names such as "h2,h[5-6]:3", each with or without a priority. */
bool topo_use_standbys(struct topo *topo, const char *text, GError **error);
/* For every network. */
void topo_use_routing(struct topo *topo, const char *routing);
