#include "dataplane/ethernet/pfc.h"

enum {
	FRAME_BLOCKS_MAX = (IB_PACKET_MAX + FLOW_BLOCK_SIZE - 1) / FLOW_BLOCK_SIZE,
	/* A pause ends this far below its threshold, or every frame would start one. */
	HYSTERESIS_BLOCKS = 2 * FRAME_BLOCKS_MAX,
};

void pfc_link_up(struct port *port)
{
	for (unsigned priority = 0; priority < ETHERNET_PRIORITIES; priority++) {
		port->lanes[priority].fctbs = PFC_FCTBS;
		port->lanes[priority].fccl = PFC_FCCL_RESUME;
	}
	port->ethernet->paused_priorities = 0;
	port_announce(port, 0);
}

static uint32_t threshold_blocks(const struct port *input)
{
	return input->ethernet->setup.rules.pfc_threshold / FLOW_BLOCK_SIZE;
}

/*
 * What can still come: the frame that crosses the threshold, one that the pause waits behind, the
 * cable's round trip, and one that the sender has begun. Frames that are just over a block long
 * take half as much room again. A driver that knows no round trip bounds its cables itself.
 */
static uint64_t headroom_blocks(const struct port *input)
{
	uint32_t given = input->ethernet->setup.rules.headroom;
	uint64_t loop_bytes = (uint64_t)input->credit_loop_ps * link_rate_mbps(input->link.rate) /
			      (8 * PS_PER_US);

	if (given != ETHERNET_HEADROOM_AUTOMATIC)
		return given / FLOW_BLOCK_SIZE;
	if (!input->credit_loop_ps)
		return UINT32_MAX;
	return (loop_bytes / FLOW_BLOCK_SIZE + UINT64_C(3) * FRAME_BLOCKS_MAX) * 3 / 2;
}

enum drop pfc_admit(struct port *input, unsigned priority, unsigned blocks)
{
	struct ethernet_port *ethernet = input->ethernet;
	uint32_t *account = &ethernet->held_blocks[priority], held = *account + blocks;

	if (!ethernet->holds_frames)
		return DROP_NONE;
	if (unlikely(held > threshold_blocks(input))) {
		if (!(ethernet->full_priorities >> priority & 1)) {
			ethernet->full_priorities |= 1u << priority;
			port_announce(input, priority);
		}
		if (held - threshold_blocks(input) > headroom_blocks(input))
			return DROP_NO_HEADROOM;
	}
	*account = held;
	return DROP_NONE;
}

void pfc_release(struct port *input, unsigned priority, unsigned blocks)
{
	struct ethernet_port *ethernet = input->ethernet;
	uint32_t *held = &ethernet->held_blocks[priority];

	if (!ethernet->holds_frames)
		return;
	assert(*held >= blocks);
	*held -= blocks;
	if (unlikely(ethernet->full_priorities >> priority & 1) &&
	    *held + HYSTERESIS_BLOCKS <= threshold_blocks(input)) {
		ethernet->full_priorities &= ~(1u << priority);
		port_announce(input, priority);
	}
}

bool pfc_next_update(struct port *port, struct flow_control *update)
{
	struct ethernet_port *ethernet = port->ethernet;
	unsigned wanted = ethernet->full_priorities | port->withheld_vls | port->stalled_vls;
	unsigned changed = ethernet->setup.rules.has_pfc ? wanted ^ ethernet->paused_priorities : 0;

	if (!changed) {
		port->credit_due_vls = 0;
		return false;
	}

	unsigned priority = (unsigned)__builtin_ctz(changed);
	bool pauses = wanted >> priority & 1;

	ethernet->paused_priorities ^= 1u << priority;
	port->counters.xmit_pauses += pauses;
	*update = (struct flow_control){ .vl = (uint8_t)priority,
					 .fccl = pauses ? PFC_FCCL_PAUSE : PFC_FCCL_RESUME };
	return true;
}
