/* Moves this process onto a host, so that the programs that it then runs are that host's. */
#pragma once

#include "control/api/state_dir.h"
#include "control/cli/call.h"

/* `name` is the host as the user gave it. Returns the host's own name. There is no way back. */
char *entry_enter(const struct call *call, const char *name, GError **error);
/* The same, on a fabric that is known to be running. */
char *entry_enter_fabric(const struct state_dir *dir, const char *name, GError **error);
