/* How fast a link is. */
#pragma once

#include "dataplane/base/time.h"

enum link_speed {
	LINK_SDR,
	LINK_DDR,
	LINK_QDR,
	LINK_FDR10,
	LINK_FDR,
	LINK_EDR,
	LINK_HDR,
	LINK_NDR,
	LINK_XDR,
};

struct link_rate {
	enum link_speed speed;
	unsigned width; /* physical lanes: 1, 2, 4, 8 or 12 */
};

/* What is left for packets after line coding and error correction. */
static inline unsigned link_rate_mbps(struct link_rate rate)
{
	static const unsigned lane_mbps[] = {
		[LINK_SDR] = 2000,    [LINK_DDR] = 4000,   [LINK_QDR] = 8000,
		[LINK_FDR10] = 10000, [LINK_FDR] = 13636,  [LINK_EDR] = 25000,
		[LINK_HDR] = 50000,   [LINK_NDR] = 100000, [LINK_XDR] = 200000,
	};

	return lane_mbps[rate.speed] * rate.width;
}

static inline ps_t serialise_ps(unsigned rate_mbps, uint64_t bytes)
{
	return bytes * 8 * PS_PER_US / rate_mbps;
}

static inline ps_t link_serialise_ps(struct link_rate rate, uint64_t bytes)
{
	return serialise_ps(link_rate_mbps(rate), bytes);
}
