/* One workload over InfiniBand, lossless Ethernet and lossy Ethernet. */
#pragma once

#include <jansson.h>

#include "topo/model.h"

/* In the order in which one topology can become each. */
enum sim_contender {
	SIM_INFINIBAND,
	SIM_LOSSLESS_ETHERNET,
	SIM_LOSSY_ETHERNET,
	SIM_CONTENDERS,
};

struct sim_contender_info {
	const char *key; /* of its report in a comparison, and of its column */
	const char *title;
};

extern const struct sim_contender_info sim_contenders[SIM_CONTENDERS];

/* Only the link layer and PFC change. No fabric may be using the topology. */
bool sim_contender_prepare(enum sim_contender contender, struct topo *topo, GError **error);

/*
 * From an object with each contender's report, a row for each figure: its "figure" as a key, its
 * "title", and each contender's value, which is left out where there is none.
 */
json_t *sim_compare_figures(const json_t *comparison);

/* Fails with the first of its reports that has a failure. */
bool sim_compare_judge(const json_t *comparison, GError **error);
