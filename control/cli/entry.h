/* Moves this process onto a host, so that the programs that it then runs are that host's. */
#pragma once

#include "control/cli/call.h"

/* `host` is as the user named it. Returns the host's own name. There is no way back. */
char *entry_enter(const struct call *call, const char *host, GError **error);
