/* The flags that say which fabric to make: `up` and `run` take all of them, and `sim` some. */
#pragma once

#include "control/cli/ethernet_flags.h"
#include "control/cli/policy_flags.h"
#include "control/cli/topology.h"
#include "control/sm/sm.h"
#include "control/supervisor/supervisor.h"

extern const struct flag flag_sm, flag_sm_host, flag_standby, flag_partitions, flag_routing,
	flag_routes, flag_hoq_life, flag_slowdown, flag_pack, flag_poll, flag_lazy, flag_capture,
	flag_no_netns, flag_sm_args;

#define LAUNCH_FLAGS \
	&flag_sm, &flag_sm_host, &flag_standby, &flag_partitions, &flag_routing, &flag_routes, \
		&flag_hoq_life, &flag_slowdown, &flag_pack, &flag_poll, &flag_lazy, &flag_capture, \
		&flag_no_netns, ETHERNET_FLAGS, &flag_adaptive, &flag_congestion_control, \
		&flag_sm_args, &flag_node_name_map

/* Generators, to complete. */
extern const char *const launch_topologies[];

/* What only OpenSM can do chooses it, unless --sm says otherwise. */
bool launch_wants_opensm(const struct call *call);

/* The topology as the flags change it. Fills in `options`, which must have the fabric's name. */
struct topo *launch_load(const struct call *call, struct supervisor_options *options,
			 GError **error);
/* The same, for a command that has only the built-in manager. */
struct topo *launch_load_for_builtin(const struct call *call, const char *source,
				     struct sm_options *manager, GError **error);
