/* Finds out whether this machine can run hosts, by making one and entering it. */
#pragma once

#include "dataplane/base/error.h"

struct netns_probe {
	bool user_namespace; /* one was needed */
	bool own_sysfs;	     /* /sys/class/net on a host shows that host's interfaces */
};

/* Works in a child process, so the caller is unchanged. Call it while there is one thread. */
bool netns_probe(struct netns_probe *found, GError **error);
