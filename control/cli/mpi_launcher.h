/*
 * Starts Open MPI's daemons on the hosts, in place of ssh. Without root, one host cannot be entered
 * from another, so mpirun's agent hands each command to a launcher that has stayed outside.
 */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "dataplane/base/error.h"

struct mpi_launcher {
	char *folder; /* the job's own, for its socket and files */
	pid_t pid;
};

/*
 * Sets the environment so that mpirun uses it. It refuses the hosts that `fabric`, a status report,
 * shows to be unfit. Whatever it returns, mpi_launcher_stop() follows.
 */
bool mpi_launcher_start(struct mpi_launcher *launcher, const char *fabric_folder,
			const json_t *fabric, GError **error);
void mpi_launcher_stop(struct mpi_launcher *launcher);

/* Runs `ibemu exec` on the fabric that the environment names, and returns its exit status. */
int mpi_launcher_run(const char *host, char *const *words, GError **error);
