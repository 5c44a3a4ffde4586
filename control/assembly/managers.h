/* Where a topology's subnet managers run, under either driver. */
#pragma once

#include "topo/model.h"

struct manager_place {
	struct topo_end end;
	unsigned priority;
	bool is_standby;
};

/* An array of struct manager_place: the master of each subnet that has a host, then standbys. */
GArray *assembly_managers(const struct topo *topo);

bool assembly_host_is_cabled(const struct topo_host *host);
