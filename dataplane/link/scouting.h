/* What a packet touches of a port, for a scout. */
#pragma once

#include "dataplane/base/scout.h"
#include "dataplane/node/node.h"

static inline void port_fetch_state(const struct port *port)
{
	scout_fetch(port);
	scout_fetch(&port->hold);
}

/* Also what is kept for the VL and the SL of `pkt`. */
static inline void port_fetch(const struct port *port, const struct pkt *pkt)
{
	port_fetch_state(port);
	scout_fetch(&port->counters);
	scout_fetch(&port->counters.by_sl[pkt->sl].rcv_words);
	scout_fetch(&port->lanes[MIN(pkt->vl, PORT_DATA_VLS)]);
}

/* These are steps whose `object` is a port that has been fetched. `pkt` gives the VL. */

/* It is about to take `pkt` from its cable. */
void port_scout_receiving(struct scout *scout, const void *object, const struct pkt *pkt);
/* It is about to queue `pkt`, and perhaps to send it. */
void port_scout_queueing(struct scout *scout, const void *object, const struct pkt *pkt);
/* It is about to end the sending of any packet, and to send its next. Its state is enough. */
void port_scout_sending(struct scout *scout, const void *object, const struct pkt *pkt);
