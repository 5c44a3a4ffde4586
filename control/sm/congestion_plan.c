#include "control/sm/congestion_plan.h"

#include <glib.h>

enum {
	/* The loosest: nearly a whole input buffer, which a passing burst does not fill. */
	THRESHOLD = 1,
	PACKET_BLOCKS = 2, /* spares ACKs and CNPs */
	/* The CCTI falls by one in the time of this many packets. Fewer flows can be held down. */
	TIMER_PACKETS = 128,
	TABLE_SHIFT = 3,       /* delays count in eighths of a packet's time */
	TRIGGER_THRESHOLD = 2, /* under half the link's rate */
};

/* Each step of the table divides a flow's rate by this. */
#define STEP 1.5

struct congestion_plan congestion_plan_for(unsigned rate_mbps)
{
	ps_t timer_ps = PS_PER_US * TIMER_PACKETS * IB_MTU_MAX * 8 / MAX(rate_mbps, 1);
	struct congestion_plan plan = {
		.threshold = THRESHOLD,
		.packet_blocks = PACKET_BLOCKS,
		.ccti_timer = (uint16_t)CLAMP(timer_ps / CC_TICK_PS, 1, UINT16_MAX),
		.ccti_increase = 1,
		.trigger_threshold = TRIGGER_THRESHOLD,
	};
	double slowness = 1;

	for (unsigned index = 0; index < CONGESTION_TABLE_SIZE; index++) {
		unsigned multiplier = (unsigned)((slowness - 1) * (1 << TABLE_SHIFT) * 2 + 1) / 2;

		plan.table[index] =
			(uint16_t)(TABLE_SHIFT << CC_ENTRY_MULTIPLIER_BITS | multiplier);
		slowness *= STEP;
	}
	return plan;
}
