/* Where a topology's subnet managers run, under either driver. */
#pragma once

#include "control/routing/engine.h"
#include "topo/model.h"

struct manager_place {
	struct topo_end end;
	unsigned priority;
	bool is_standby;
};

/* An array of struct manager_place: the master of each subnet that has a host, then standbys. */
GArray *assembly_managers(const struct topo *topo);

bool assembly_host_is_cabled(const struct topo_host *host);

/* The engine of that name, or for NULL the default one. */
bool assembly_choose_engine(const char *routing, enum route_engine *engine, GError **error);
/* That of the network at `end`, or `usual` if it asks for none that is built in. */
enum route_engine assembly_engine(const struct topo *topo, struct topo_end end,
				  enum route_engine usual);
/* Whether managers can do what each network asks. */
bool assembly_check_managers(const struct topo *topo, bool are_builtin, GError **error);
