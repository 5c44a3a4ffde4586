/* Moves this process onto a host, so that the programs that it then runs are that host's. */
#pragma once

#include "control/cli/call.h"

/* `name` is the host as the user gave it. Returns the host's own name. There is no way back. */
char *entry_enter(const struct call *call, const char *name, GError **error);
