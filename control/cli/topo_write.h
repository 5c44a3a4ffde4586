/* The commands that write a topology out: as another file, as a list of cables, as a picture. */
#pragma once

#include "control/cli/command.h"

extern const struct command command_topo_convert, command_topo_draw, command_topo_cables;
