/* What the user does to one cable: pulling it, slowing it, and making it flap. */
#pragma once

#include "control/supervisor/server.h"

void links_stop_flapping(struct wire *wire);
