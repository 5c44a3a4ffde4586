/* Any number of durations in bounded room, each kept to within 0.4%. */
#pragma once

#include <glib.h>

#include "dataplane/base/time.h"

enum {
	HISTOGRAM_FINE_BITS = 7,
	HISTOGRAM_BUCKETS = (64 - HISTOGRAM_FINE_BITS + 1) << HISTOGRAM_FINE_BITS,
};

/* Zeroed, it is empty. */
struct histogram {
	uint64_t count;
	ps_t min_ps, max_ps;
	double sum_ps;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, ps_t duration_ps);
/* What `fraction` of the durations do not exceed. 0 and 1 give the extremes exactly. */
ps_t histogram_percentile(const struct histogram *histogram, double fraction);
