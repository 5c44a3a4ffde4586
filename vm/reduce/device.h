/* The device file by which programs take part in in-network reduction; see abi.h. */
#pragma once

#include "vm/verbs/device/host.h"

void reduce_device_add(struct verbs_host *host, const struct verbs_adapter_setup *adapters,
		       unsigned adapter_count);
