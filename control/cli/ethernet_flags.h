/* The flags that choose the link layer and tune Ethernet, live and in virtual time. */
#pragma once

#include "control/cli/call.h"
#include "topo/model.h"

extern const struct flag flag_link_layer, flag_compare, ethernet_flags[TOPO_ETHERNET_KEYS];

#define ETHERNET_FLAGS \
	&flag_link_layer, &ethernet_flags[TOPO_PFC], &ethernet_flags[TOPO_PFC_THRESHOLD], \
		&ethernet_flags[TOPO_HEADROOM], &ethernet_flags[TOPO_QUEUE_LIMIT], \
		&ethernet_flags[TOPO_ECN], &ethernet_flags[TOPO_ECN_MIN], \
		&ethernet_flags[TOPO_ECN_MAX], &ethernet_flags[TOPO_ECN_PROBABILITY], \
		&ethernet_flags[TOPO_DCQCN]

/* Changes the topology by them, and refuses any flag for a link layer that it then lacks. */
bool ethernet_flags_apply(const struct call *call, struct topo *topo, GError **error);
