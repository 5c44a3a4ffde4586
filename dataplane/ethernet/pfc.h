/*
 * Priority flow control, the link layer's rule on Ethernet in place of credits. A sender's counters
 * stand still, with a full window of credit or none, so its queues and drivers need no second path.
 * A flow-control update then stands for a PFC frame, and its FCCL says which of the two it is.
 */
#pragma once

#include "dataplane/ethernet/port.h"

enum {
	PFC_FCTBS = FLOW_WINDOW_BLOCKS,
	PFC_FCCL_RESUME = 0, /* which is what a new link starts with */
	PFC_FCCL_PAUSE = PFC_FCTBS,
};

void pfc_link_up(struct port *port);
/* Charges a frame to an input's buffer, or says why it is refused. */
enum drop pfc_admit(struct port *input, unsigned priority, unsigned blocks);
void pfc_release(struct port *input, unsigned priority, unsigned blocks);
/* port_next_flow_control(). Withheld credit is a pause too. */
bool pfc_next_update(struct port *port, struct flow_control *update);

static inline struct pfc_frame pfc_frame_of(const struct port *port, struct flow_control update)
{
	return pfc_frame_for(port->ethernet->setup.mac, update.vl, update.fccl == PFC_FCCL_PAUSE);
}
