/* For `capture --follow`: picks one packet's hops out of a capture. */
#pragma once

#include "control/cli/call.h"

/* Arms the capture that `request` asks for, and prints journeys until it has `count` of them. */
bool journey_follow(const struct call *call, json_t *request, uint64_t count, GError **error);
