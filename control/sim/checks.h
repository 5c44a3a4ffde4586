/* The items of the acceptance checklist. Private to control/sim. */
#pragma once

#include <math.h>

#include "control/sim/fabric.h"
#include "topo/check/check.h"

struct inspection {
	struct sim_fabric *fabric;
	const struct topo *topo;
	const struct topo_check *design;
	const struct topo_partition *compute, *storage; /* NULL if there is no such partition */
	uint64_t size;
};

struct verdict {
	bool passed;
	double value;	/* NAN if nothing could be measured */
	char *measured; /* the figure in words, or why there is none */
};

struct verdict verdict_of(bool passed, double value, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline struct verdict verdict_unmeasured(const char *reason)
{
	return verdict_of(false, NAN, "%s", reason);
}

/* These run workloads. */
struct verdict check_compute_first(const struct inspection *inspection);
struct verdict check_all_reduce(const struct inspection *inspection);
struct verdict check_all_to_all(const struct inspection *inspection);
struct verdict check_pod_ratio(const struct inspection *inspection);

/* These try the subnet managers. The last leaves the master dead. */
struct verdict check_partitions(const struct inspection *inspection);
struct verdict check_convergence(const struct inspection *inspection);
struct verdict check_standby(const struct inspection *inspection);
