/* Built-in traffic between the hosts of a lab. */
#pragma once

#include "control/workload/traffic.h"
#include "tests/fabric/lab.h"

/* The lab owns it. */
struct traffic *load_open(struct lab *lab, const char *port);

/* Starts a flow of `count` packets, or an endless one for 0, and returns its receiving end. */
struct traffic *load_flow(struct lab *lab, const char *from, const char *to, unsigned payload,
			  unsigned sl, uint64_t count);

static inline uint64_t load_received(const struct traffic *traffic)
{
	return traffic_tally(traffic)->received;
}
