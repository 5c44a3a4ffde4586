/* Forking a process that has a socket to its parent, and reaping it. */
#pragma once

#include <sys/types.h>

#include "control/api/channel.h"

struct child {
	pid_t pid; /* 0 in the child */
	int fd;	   /* this side's end of a socket between the two */
};

/* The child gets `death_signal` when its parent ends, unless that is 0. */
bool child_fork(struct child *child, const char *name, int death_signal, GError **error);

/* Waits for the child, and says how it ended: "was killed by signal 9 (Killed)". */
char *child_reap(pid_t pid);
