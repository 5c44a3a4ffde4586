#include "control/workload/histogram.h"

/* Like a floating-point number: a duration's highest bits, and how many lower ones were dropped. */
static unsigned bucket_of(ps_t duration_ps)
{
	unsigned bits = 64 - (unsigned)__builtin_clzll(duration_ps | 1 << HISTOGRAM_FINE_BITS);
	unsigned dropped = bits - HISTOGRAM_FINE_BITS - 1;

	return (dropped << HISTOGRAM_FINE_BITS) + (unsigned)(duration_ps >> dropped);
}

static ps_t middle_of(unsigned bucket)
{
	unsigned dropped = MAX(bucket >> HISTOGRAM_FINE_BITS, 1) - 1;
	ps_t highest_bits = bucket - (dropped << HISTOGRAM_FINE_BITS);

	return (highest_bits << dropped) + ((ps_t)1 << dropped) / 2;
}

void histogram_add(struct histogram *histogram, ps_t duration_ps)
{
	histogram->min_ps = histogram->count++ ? MIN(histogram->min_ps, duration_ps) : duration_ps;
	histogram->max_ps = MAX(histogram->max_ps, duration_ps);
	histogram->sum_ps += (double)duration_ps;
	histogram->buckets[bucket_of(duration_ps)]++;
}

ps_t histogram_percentile(const struct histogram *histogram, double fraction)
{
	double wanted = fraction * (double)histogram->count;
	uint64_t seen = 0;
	unsigned bucket = 0;

	if (wanted <= 1)
		return histogram->min_ps;
	if (wanted > (double)(histogram->count - 1))
		return histogram->max_ps;
	while ((double)(seen + histogram->buckets[bucket]) < wanted)
		seen += histogram->buckets[bucket++];
	return CLAMP(middle_of(bucket), histogram->min_ps, histogram->max_ps);
}
