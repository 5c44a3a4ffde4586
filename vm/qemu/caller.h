/* The caller's end of a command in a guest: its standard streams, its signals and its status. */
#pragma once

#include "dataplane/base/error.h"

/*
 * Runs `words` with this process's folder and environment, through a socket to the relay, which it
 * takes over. Returns the exit status, or -1 if the guest went away first.
 */
int qemu_caller_run(int fd, const char *const *words);
