/* The agent: this program, running inside a guest, where it starts commands for callers. */
#pragma once

#include "dataplane/base/error.h"

struct qemu_agent_ops {
	/* In a new process that has the command's streams and environment. It does not return. */
	void (*become)(const char *folder, char *const *words);
	/* The exit status for a result of waitpid(). */
	int (*exit_status)(int wait_status);
};

/* Opens the guest's serial port to the relay; -1 on failure. */
int qemu_agent_open_port(GError **error);

/* Takes over `fd`, says that the guest is ready, and serves until the relay goes. */
void qemu_agent_serve(int fd, const struct qemu_agent_ops *ops);
