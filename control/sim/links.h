/* What each direction of each cable did during a run, from the ports' own counters. */
#pragma once

#include "control/sim/fabric.h"

struct sim_link {
	uint64_t bytes, packets;
	ps_t wait_ps; /* with packets to send, and no credit for them */
};

struct sim_drop {
	uint64_t packets;
	struct topo_end worst; /* the port that dropped most */
	uint64_t worst_packets;
};

struct sim_tally {
	struct sim_link *links; /* two for each cable; see sim_link_sender() */
	struct sim_drop drops[DROP_COUNT];
	uint64_t pause_frames, ecn_marks, cnps; /* of Ethernet; resuming is not counted */
};

/* The sending end of a link, and with `index ^ 1` the receiving one. */
static inline struct topo_end sim_link_sender(const struct topo *topo, uint32_t index)
{
	return topo->cables[index / 2].ends[index % 2];
}

/* Zeroes every port's counters. */
void sim_tally_begin(struct sim_fabric *fabric);
void sim_tally_read(struct sim_tally *tally, struct sim_fabric *fabric);
void sim_tally_clear(struct sim_tally *tally);
