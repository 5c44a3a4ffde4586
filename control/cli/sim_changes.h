/* `sim --at 'TIME COMMAND'`: the words of commands that change a fabric, as a script. */
#pragma once

#include "control/sim/script.h"

/* NULL ends `lines`. Returns a script, or NULL. */
GArray *sim_changes_parse(const char *const *lines, const struct topo *topo, GError **error);
