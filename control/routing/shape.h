/*
 * Recovers the coordinates that d-mod-k routing needs from the cabling, whatever the GUIDs: the
 * destination numbered d leaves a switch by its choice (d / stride) mod k, of k choices.
 */
#pragma once

#include "control/routing/net.h"

/* Given tiers, sets each switch's `pod`, `stride` and `number`, and sorts its links by plane. */
void route_shape_assign(struct route_net *net);
