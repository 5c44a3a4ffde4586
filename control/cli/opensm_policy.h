/* A topology's partitions and quality of service, as OpenSM's files spell them. */
#pragma once

#include "topo/policy.h"

/* Lines of opensm.conf. */
void opensm_append_qos(GString *text, const struct topo_qos *qos);
/* The built-in manager's settings, for a subnet whose slowest link has that rate. */
void opensm_append_congestion_control(GString *text, unsigned rate_mbps);

/* Lines of partitions.conf. No group gets more than `limits` has of MTU and rate. */
void opensm_append_partition(GString *text, const struct topo_partition *partition,
			     const struct topo_group *limits);
