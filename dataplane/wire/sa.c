#include "dataplane/wire/sa.h"

#include <glib.h>

enum {
	SLOWEST_RATE = 2
};

static const unsigned rate_mbps[] = {
	[2] = 2500,    [3] = 10000,   [4] = 30000,   [5] = 5000,    [6] = 20000,    [7] = 40000,
	[8] = 60000,   [9] = 80000,   [10] = 120000, [11] = 14000,  [12] = 56000,   [13] = 112000,
	[14] = 168000, [15] = 25000,  [16] = 100000, [17] = 200000, [18] = 300000,  [19] = 28000,
	[20] = 50000,  [21] = 400000, [22] = 600000, [23] = 800000, [24] = 1200000,
};

unsigned sa_rate_to_mbps(unsigned code)
{
	return code < G_N_ELEMENTS(rate_mbps) ? rate_mbps[code] : 0;
}

unsigned sa_rate_from_mbps(unsigned mbps)
{
	unsigned best = SLOWEST_RATE;

	for (unsigned code = 0; code < G_N_ELEMENTS(rate_mbps); code++)
		if (rate_mbps[code] <= mbps && rate_mbps[code] > rate_mbps[best])
			best = code;
	return best;
}
