/* How long a port's packets have waited. A port keeps this from when it first has a lifetime. */
#pragma once

#include "dataplane/link/port.h"

struct lifetimes {
	struct port *port;
	struct timer expiry;
	struct lane_life {
		ps_t head_since_ps, stalled_until_ps;
		unsigned expiries_in_a_row;
	} lanes[PORT_LANES];
};

/* Makes sure that a timer runs for the packets that are queued, if their lifetime is limited. */
void lifetime_watch(struct port *port);
void lifetime_clear(struct port *port);
