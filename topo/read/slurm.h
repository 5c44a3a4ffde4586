/*
 * Slurm's topology.conf for its tree plugin, and what `scontrol show topology` prints:
 *
 *   SwitchName=leaf1 Nodes=n[001-016,020] LinkSpeed=100
 *   SwitchName=spine Switches=leaf[1-4]
 */
#pragma once

#include "topo/read/wiring.h"

/* The lists of one line, as they are written, or NULL. */
struct topo_slurm_entry {
	const char *nodes, *switches;
};

/*
 * Adds a switch to `wiring` and to the name table `switches` for each line, and its lists to
 * `entries` at the same index. Private to topo/.
 */
bool topo_slurm_parse(struct topo_wiring *wiring, GHashTable *switches, GArray *entries,
		      const char *text, GError **error);
