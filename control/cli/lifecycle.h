/* The up, down and list commands. */
#pragma once

#include "control/api/channel.h"

/* Ends the fabric at the other end of `channel`, and returns when nothing of it is left. */
bool lifecycle_stop(struct channel *channel, const char *name, GError **error);
