/* Changes to a simulated fabric at given times: links, nodes and faults. */
#pragma once

#include "control/assembly/cable_fault.h"
#include "control/sim/fabric.h"

enum sim_change_kind {
	SIM_LINK_DOWN,
	SIM_LINK_UP,
	SIM_LINK_SET,
	SIM_LINK_FLAP,
	SIM_NODE_KILL,
	SIM_NODE_START,
	SIM_FAULT_ADD,
	SIM_FAULT_CLEAR,
};

struct sim_flap {
	ps_t down_ps, up_ps;
	uint64_t count; /* 0 for no end */
};

struct sim_change {
	ps_t at_ps; /* from the start of the workload */
	enum sim_change_kind kind;
	char *words;	/* as they were typed */
	uint32_t cable; /* TOPO_NONE when a change has none, or clears every fault */
	uint32_t node, host;
	struct cable_fault fault;
	struct topo_link link;
	struct sim_flap flap;
};

/* An array of struct sim_change in order of time, and otherwise in the order given. */
GArray *sim_script_new(void);

/* `request` is as a live fabric's supervisor takes it: "link-down", "node-kill", "fault-add"... */
bool sim_script_add(GArray *script, const struct topo *topo, ps_t at_ps, const json_t *request,
		    const char *words, GError **error);

struct sim_player;

/* Plays a script, which must outlast the player, from now on. NULL is an empty script. */
struct sim_player *sim_player_start(struct sim_fabric *fabric, const GArray *script);
/* Takes its faults off the fabric, and frees it. Links and nodes stay as they are. */
void sim_player_end(struct sim_player *player);

/* How many changes are still to come. */
unsigned sim_player_changes_left(const struct sim_player *player);
/* A row for each fault that was added, as `fault list` has them. */
json_t *sim_player_faults(const struct sim_player *player);
