/* A partition as a user names it, under either driver. */
#pragma once

#include "dataplane/base/error.h"
#include "topo/policy.h"

/* `text` is a name or a P_Key. `pkey` loses its membership bit; `sl` is the partition's own. */
bool assembly_partition(const struct topo_policy *policy, const char *text, uint16_t *pkey,
			uint64_t *sl, GError **error);
