/* The user MAD devices, umadN and issmN, by which OpenSM and the diagnostic tools use a port. */
#pragma once

#include "vm/verbs/device/host.h"

/* Adds a pair for each port of each adapter, numbered in that order. */
void umad_devices_add(struct verbs_host *host, const struct verbs_adapter_setup *adapters,
		      unsigned adapter_count);
