/* Defaults with which Open MPI runs one rank on each host, and talks over verbs. */
#pragma once

#include "dataplane/base/error.h"

/*
 * Sets the environment for mpirun with these arguments. It must come before the ranks' launcher
 * starts, since UCX's settings reach them that way.
 */
void mpi_settings_apply(char *const *arguments);

/* Whether the user has chosen the hosts, by the arguments or by a setting. */
bool mpi_settings_name_hosts(char *const *arguments);

/* Makes `hosts` the default host file, which it writes in `folder`, if the arguments name none. */
bool mpi_settings_offer_hosts(char *const *arguments, const char *const *hosts, const char *folder,
			      GError **error);
