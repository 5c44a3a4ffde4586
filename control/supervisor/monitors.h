/* The patch switch's monitor ports. Each has a name, and shows a capture the cable in some port. */
#pragma once

#include "control/supervisor/fabric.h"

bool monitors_has(const struct fabric *fabric, const char *name);
/* The port that it mirrors. The node is TOPO_NONE if that is gone, or it mirrors none. */
struct topo_end monitors_port(const struct fabric *fabric, const char *name);

json_t *monitors_describe(const struct fabric *fabric);
