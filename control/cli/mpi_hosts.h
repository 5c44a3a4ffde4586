/* Which hosts can run a rank. On any other, Open MPI would wait for ever for its daemon. */
#pragma once

#include "control/cli/call.h"

/* `status` is the fabric's. Fails, with the reason, if `name` is a host that cannot. */
bool mpi_hosts_check(const json_t *status, const char *name, GError **error);

/* Those that can, in order. Unless the user has `chosen` some, all that have a cable must. */
char **mpi_hosts_list(const json_t *status, bool chosen, GError **error);
