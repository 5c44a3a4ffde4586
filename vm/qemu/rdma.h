/* Inside a guest: what its kernel's RDMA subsystem is asked, over netlink. */
#pragma once

#include "dataplane/base/error.h"

/* Makes rxe0 on ib0, rxe1 on ib1 and so on, and waits until each has a GID for its IPv4 address. */
bool qemu_rdma_add_devices(GError **error);

/* How many rdma_cm identifiers listen on `port`. One on a wildcard counts once for each device. */
unsigned qemu_rdma_count_listeners(unsigned port);
