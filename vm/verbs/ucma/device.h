/* /dev/infiniband/rdma_cm, as a kind of device file of a host's server. */
#pragma once

#include "vm/verbs/device/host.h"
#include "vm/verbs/ucma/ucma.h"

/* In the host's folder: one line, of the ports on which programs listen. */
#define UCMA_LISTENERS_FILE "rdma_cm_listeners"

/* Before any program comes. Like the host, it lasts as long as the process. */
struct ucma *ucma_device_add(struct verbs_host *host, const struct ucma_interface *interfaces,
			     unsigned count);
