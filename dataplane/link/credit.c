/* Credit flow control: what a port grants upstream, and what it hears from downstream. */
#include "dataplane/ethernet/pfc.h"
#include "dataplane/link/internal.h"

void port_announce(struct port *port, unsigned vl)
{
	port->credit_due_vls |= 1u << vl;
	port_wake(port);
}

void credit_return(struct port *input, unsigned vl, unsigned blocks)
{
	if (vl == IB_VL_MANAGEMENT)
		return;
	if (port_is_ethernet(input)) {
		pfc_release(input, vl, blocks);
		return;
	}
	assert(input->lanes[vl].held_blocks >= blocks);
	input->lanes[vl].held_blocks -= blocks;
	port_announce(input, vl);
}

void port_free_buffer(struct port *port, const struct pkt *pkts, unsigned count)
{
	for (unsigned run; count; pkts += run, count -= run) {
		run = pkt_run_length(pkts, count);
		credit_return(port, pkts->vl, run * flow_blocks(pkts->size));
	}
}

void port_withhold_credit(struct port *port, unsigned vls)
{
	port->withheld_vls = vls;
	if (port_is_ethernet(port))
		port_announce(port, 0);
	port_wake(port);
}

bool port_next_flow_control(struct port *port, struct flow_control *update)
{
	unsigned due_vls = port->credit_due_vls & ~(port->withheld_vls | port->stalled_vls);

	if (port_is_ethernet(port))
		return pfc_next_update(port, update);
	if (!due_vls)
		return false;

	unsigned vl = vls_take_first(&due_vls);
	const struct lane *lane = &port->lanes[vl];

	port->credit_due_vls &= ~(1u << vl);
	*update = (struct flow_control){
		.vl = (uint8_t)vl,
		.fctbs = lane->fctbs & FLOW_COUNTER_MASK,
		.fccl = lane_credit_limit(lane),
	};
	return true;
}

void port_receive_credit(struct port *port, unsigned vl, uint16_t fccl)
{
	port->lanes[vl].fccl = fccl;
	if (port->queued_vls & 1u << vl)
		port_wake(port);
}

void port_receive_flow_control(struct port *port, struct flow_control update)
{
	if (update.vl >= PORT_DATA_VLS)
		return;

	struct lane *lane = &port->lanes[update.vl];

	/* Blocks that were sent and never came hold no buffer, so their credit goes back. */
	if ((lane->abr & FLOW_COUNTER_MASK) != update.fctbs) {
		lane->abr = update.fctbs;
		port_announce(port, update.vl);
	}
	port_receive_credit(port, update.vl, update.fccl);
}

bool port_wants_credit(const struct port *port)
{
	for (unsigned vls = port->queued_vls; vls;) {
		const struct lane *lane = &port->lanes[vls_take_first(&vls)];

		if (flow_blocks(lane_head(lane)->size) > lane_credit(lane))
			return true;
	}
	return false;
}
