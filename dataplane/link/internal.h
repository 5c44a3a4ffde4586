/* What the link layer's own files share. */
#pragma once

#include "dataplane/link/lifetime.h"
#include "dataplane/node/node.h"

/* The set's lowest member, which is taken out of it. */
static inline unsigned vls_take_first(unsigned *vls)
{
	unsigned vl = (unsigned)__builtin_ctz(*vls);

	*vls &= *vls - 1;
	return vl;
}

/* Frees `blocks` of the input buffer of `vl`, and has the credit sent upstream. */
void credit_return(struct port *input, unsigned vl, unsigned blocks);

/* Discards the packet at the head of the port's lane `index`. */
void output_discard(struct port *port, unsigned index, enum drop drop);
void output_discard_lane(struct port *port, unsigned index, enum drop drop);
/* Stops the clock of PortXmitWait. */
void output_end_wait(struct port *port);
/* For a packet that steps out of line. It lets go of its input buffer, and comes back in front. */
struct pkt output_take_head(struct port *port, unsigned index);
void output_put_head(struct port *port, unsigned index, struct pkt pkt);
