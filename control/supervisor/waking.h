/* A lazy fabric makes a host's namespaces, devices and IPoIB when the host is first used. */
#pragma once

#include "control/supervisor/fabric.h"

/* Before the shards start: listens for the IP addresses that their hosts seek. */
bool waking_prepare(struct fabric *fabric, GError **error);

/* Makes the host unless it exists, and gives its interfaces a moment to join their groups. */
bool waking_use_host(struct fabric *fabric, uint32_t host, GError **error);

/* Gives a process that has started anew the hosts that were in use in it. */
bool waking_restore(struct process *process, GError **error);
