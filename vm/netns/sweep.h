/* Ends the processes on a set of hosts: those with a thread in any of their namespaces. */
#pragma once

#include "vm/netns/host.h"

/* Their ids (pid_t). Nothing is signalled. */
GArray *netns_sweep_list(const struct netns_host *hosts, unsigned host_count);

/*
 * Kills them and waits until they are gone. False if some could not be ended within ten seconds,
 * such as one that waits for a dead disk. A namespace that the caller is in is never swept.
 */
bool netns_sweep(const struct netns_host *hosts, unsigned host_count);

/* The same for the processes that carry a mark of vm/netns/mark.h. */
bool netns_sweep_marked(uint64_t mark);
