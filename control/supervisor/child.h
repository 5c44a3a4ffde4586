/* Forking a process that keeps nothing of the supervisor's but what it is given. */
#pragma once

#include <sys/types.h>

#include "control/api/channel.h"

struct child {
	pid_t pid; /* 0 in the child */
	int fd;	   /* this side's end of a socket between the two */
};

/* The child gets `death_signal` when its parent ends, unless that is 0. */
bool child_fork(struct child *child, const char *name, int death_signal, GError **error);

/* Closes every descriptor but the standard three and `keep`, an array of int, which it sorts. */
void child_keep_only(GArray *keep);

/* Waits for the child, and says how it ended: "was killed by signal 9 (Killed)". */
char *child_reap(pid_t pid);
