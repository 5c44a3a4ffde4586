/* A program left running on the host that the caller has entered. */
#pragma once

#include <sys/types.h>

#include "control/cli/call.h"

extern const struct flag flag_ready;

struct service {
	char *const *words;
	const char *host;
	int log_fd;	     /* the fabric's log, which gets the program's output */
	unsigned ready_port; /* a TCP, UDP or rdma_cm port to wait for, or 0 */
	bool is_in_guest;    /* `log_fd` is then the guest's console */
};

/* Does not wait for `ready_port`. */
bool service_spawn(const struct service *service, pid_t *pid, GError **error);

/* Prints the program's process id and returns 0; or the status with which it failed early. */
int service_start(const struct service *service, GError **error);
