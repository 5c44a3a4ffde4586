/* What the user does to one cable: pulling it, slowing it, and making it flap. */
#pragma once

#include "control/supervisor/server.h"

void links_stop_flapping(struct wire *wire);

/* Changes `link` by the call's "speed" and "width", where it has them. */
bool links_read_rate(const struct api_call *call, struct topo_link *link, GError **error);
