/* For hash tables whose keys are GIDs, wherever in a record those may lie. */
#pragma once

#include <string.h>

#include "dataplane/wire/headers.h"

static inline unsigned gid_key_hash(const void *key)
{
	union ib_gid gid;

	memcpy(&gid, key, sizeof(gid));

	uint64_t bits = be64toh(gid.prefix ^ gid.guid);

	return (unsigned)(bits ^ bits >> 32);
}

static inline int gid_keys_equal(const void *a, const void *b)
{
	return gids_equal(a, b);
}
