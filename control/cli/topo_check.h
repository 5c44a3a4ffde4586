/* The commands that judge topologies, and the check's report as people read it. */
#pragma once

#include "control/cli/command.h"

extern const struct command command_topo_check, command_topo_diff;

void topo_check_show(const json_t *report);
