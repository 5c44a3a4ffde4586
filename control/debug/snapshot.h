/* A whole fabric at about one moment, as data that no longer changes. */
#pragma once

#include "control/debug/vitals.h"

enum node_health {
	NODE_RUNNING,
	NODE_DEAD,
	NODE_UNRESPONSIVE,
};

struct snapshot {
	struct topo *topo;
	bool is_paced; /* links have rates; otherwise only processes are slow */
	bool is_paused, is_sweeping;
	struct vitals vitals;
	enum node_health *health; /* by node */
	GBytes **tables;	  /* by node: a switch's linear table, or NULL */

	/* By snapshot_finish(). */
	unsigned *first_port, port_count;
	const struct port_vitals **ports;
	GHashTable *owners;
	GHashTable *trails; /* the ports at which Ethernet switches have each flow queued */
};

/* Fill in the first group of members, and then call snapshot_finish(). */
struct snapshot *snapshot_new(const struct topo *topo);
void snapshot_finish(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* Numbers all ports of the fabric, from 0 to below `port_count`. */
static inline unsigned snapshot_port_id(const struct snapshot *snapshot, struct topo_end end)
{
	return snapshot->first_port[end.node] + end.port;
}

/* One whose process did not answer reads as zeroes. */
static inline const struct port_vitals *snapshot_port(const struct snapshot *snapshot,
						      struct topo_end end)
{
	return snapshot->ports[snapshot_port_id(snapshot, end)];
}

static inline bool snapshot_is_switch(const struct snapshot *snapshot, struct topo_end end)
{
	return snapshot->topo->nodes[end.node].type == TOPO_SWITCH;
}

/* Who has a LID in the subnet of `near`; NULL for nobody. */
const struct port_vitals *snapshot_owner(const struct snapshot *snapshot, struct topo_end near,
					 uint16_t lid);

enum {
	PATH_PORTS_MAX = 65 /* an adapter and the 64 switches of the longest directed route */
};

enum path_end {
	PATH_ARRIVES,
	PATH_NO_ENTRY,
	PATH_PORT_INACTIVE,
	PATH_WRONG_PORT,
	PATH_LOOPS,
	PATH_UNSEEN, /* on Ethernet: the next switch has no such packet queued */
};

/* The ports that a packet leaves by. If it does not arrive, the last is the one to blame. */
struct path {
	enum path_end end;
	unsigned count;
	struct topo_end ports[PATH_PORTS_MAX];
};

/*
 * From an adapter's port or a switch, by the linear tables. On Ethernet a hash chooses, so it goes
 * by where the source's packets are queued, or failing that any for the same destination.
 */
void snapshot_walk(const struct snapshot *snapshot, struct topo_end source, uint16_t dlid,
		   struct path *path);
