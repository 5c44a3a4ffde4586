/* The flags that describe a workload, in virtual time and live. */
#pragma once

#include "control/cli/call.h"
#include "control/workload/workload.h"

extern const struct flag flag_workload, flag_workload_size, flag_hosts, flag_groups,
	flag_group_size, flag_workload_count, flag_chunk, flag_workload_seed, flag_workload_shift,
	flag_victim, flag_flows, flag_ack_timeout, flag_check;

#define WORKLOAD_FLAGS \
	&flag_workload, &flag_workload_size, &flag_hosts, &flag_groups, &flag_group_size, \
		&flag_workload_count, &flag_chunk, &flag_workload_seed, &flag_workload_shift, \
		&flag_victim, &flag_flows, &flag_sl, &flag_partition, &flag_ack_timeout, \
		&flag_check

/* The text of the file that --flows names, or NULL. */
char *workload_read_flows(const char *path, GError **error);
/* The workload that a call's flags describe. It must have --workload or --flows. */
struct workload *workload_from_call(const struct call *call, const struct topo *topo,
				    GError **error);
