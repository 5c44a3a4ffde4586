/* Congestion control in a switch: FECN marks on the packets that wait at the root of congestion. */
#pragma once

#include "dataplane/base/rng.h"
#include "dataplane/switch/switch.h"
#include "dataplane/wire/congestion.h"

struct marking_rule {
	/* 0 marks nothing; 1 to 15 mark a queue of over 15 to 1 sixteenths of an input buffer. */
	uint8_t threshold;
	uint8_t packet_blocks; /* smaller packets are never marked */
	uint16_t rate;	       /* the mean number of packets between two marks */
};

/* A switch has none until its manager sets a rule. */
struct marking {
	struct marking_rule common;  /* as last set for all ports */
	struct ib_port_mask victims; /* ports that mark even while they wait for credit */
	struct rng rng;
	struct cc_switch_log log;
	unsigned next_event;
	struct marking_rule rules[]; /* by port */
};

/* Makes it on first use. g_free() frees it. */
struct marking *marking_of(struct ib_switch *sw);

/* `count` packets have just joined a data VL's queue. */
void marking_judge(struct marking *marking, struct port *output, unsigned vl, unsigned count);
