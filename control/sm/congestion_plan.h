/* The congestion control settings that the built-in manager gives, and that OpenSM is given. */
#pragma once

#include "dataplane/wire/congestion.h"

enum {
	/* A flow climbs back one entry at a time, so the table is no longer than it must be. */
	CONGESTION_TABLE_SIZE = 13
};

struct congestion_plan {
	uint8_t threshold, packet_blocks;
	uint16_t marking_rate;
	uint16_t ccti_timer;
	uint8_t ccti_increase, trigger_threshold;
	uint16_t table[CONGESTION_TABLE_SIZE];
};

/* For a subnet whose slowest link has that rate. */
struct congestion_plan congestion_plan_for(unsigned rate_mbps);
