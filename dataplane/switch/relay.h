/* The relay: from an input port, through the tables, to the output queues. */
#pragma once

#include "dataplane/switch/switch.h"

void relay_receive(struct port *input, const struct pkt *pkts, unsigned count);
void relay_scout(struct scout *scout, const struct port *input, const struct pkt *pkt);
/* The VL on which a packet would leave by that output, or why it may not. */
struct hop relay_hop_through(const struct port *input, const struct port *output,
			     const struct pkt *pkt);
