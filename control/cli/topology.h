/* The TOPO operand, for every command that takes one. */
#pragma once

#include "control/cli/call.h"
#include "topo/load.h"

extern const struct flag flag_node_name_map;

/* Loads a spec or file, with the call's --node-name-map. The caller shows its warnings. */
struct topo *topology_load(const struct call *call, const char *source, GError **error);
/* The same, but the warnings go to standard error. */
struct topo *topology_load_aloud(const struct call *call, const char *source, GError **error);
