/*
 * InfiniBand's rate policy. Each BECN raises a flow's index (the CCTI) into a table of delays, and
 * a timer lowers it again.
 */
#pragma once

#include "dataplane/adapter/limiter.h"
#include "dataplane/wire/congestion.h"

enum {
	THROTTLE_TABLE_BLOCKS = 2,
	THROTTLE_TABLE_SIZE = THROTTLE_TABLE_BLOCKS * CC_TABLE_BLOCK,
	THROTTLE_SOURCE_BUCKETS = 127,
};

/* The timer's steps since `since_ps` are taken when the index is next read. */
struct ccti {
	unsigned index;
	ps_t since_ps;
};

/* A port has none until its manager sets one up. */
struct throttle {
	struct rate_policy policy;
	struct cc_ca_setting setting;
	uint16_t table[THROTTLE_TABLE_SIZE];
	uint16_t ccti_limit;
	struct ccti by_sl[IB_SL_COUNT]; /* for CC_CONTROL_BY_SL; else each queue pair has its own */
	/* As a destination of datagrams, whose sources have no state here: by a hash of each. */
	ps_t next_becn_ps[THROTTLE_SOURCE_BUCKETS];
	struct cc_ca_log log;
	unsigned next_event;
};

/* Makes it on first use, as the port's rate policy. g_free() frees it. */
struct throttle *throttle_of(struct port *port);

/* `frame` has brought a BECN for the queue pair. */
void throttle_slow_down(struct throttle *throttle, struct qp *qp, const struct frame *frame);
