/* Moves the calling process onto a host. */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

/* The descriptors of an entry. The last is there only if the fabric has a user namespace. */
enum netns_entry {
	NETNS_ENTRY_NETWORK,
	NETNS_ENTRY_UTS,
	NETNS_ENTRY_MOUNT,
	NETNS_ENTRY_ROOT,
	NETNS_ENTRY_LIFELINE, /* a pipe that hangs up when the fabric starts to end */
	NETNS_ENTRY_USER,
	NETNS_ENTRY_FDS_MAX,
};

/*
 * The process must have one thread. It keeps its user, folder, environment and terminal, and the
 * programs that it runs may configure and sniff the host's network. There is no way back, even
 * after a failure, and the process is killed when the fabric ends. The caller closes `fds`.
 */
bool netns_enter(const int *fds, unsigned count, GError **error);

/* For a host that has no namespaces: the process takes the fabric's mark, and is fenced in. */
bool netns_enter_marked(uint64_t mark, int lifeline_fd, GError **error);
