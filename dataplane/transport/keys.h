/* The checks that stand between a key and the memory behind it. */
#pragma once

#include "dataplane/transport/work.h"

/* A key is an index into `regions`, above a byte that tells the index's users apart. */
struct keys {
	GPtrArray *regions;
	GArray *free_indexes;
	uint8_t made;
};

void keys_init(struct keys *keys);
void keys_clear(struct keys *keys);

/* Where the entry starts in the program. False unless its L_Key allows `access` to all of it. */
bool keys_find_local(const struct pd *pd, const struct ibv_sge *sge, unsigned access,
		     uint64_t *address);

/* What a peer asks for. */
struct remote_range {
	uint64_t address;
	uint32_t key, length;
};

static inline struct remote_range remote_range_of(const struct ib_reth *reth)
{
	return (struct remote_range){ be64toh(reth->address), be32toh(reth->rkey),
				      be32toh(reth->length) };
}

/* The same for an R_Key that came through queue pair `qpn`. An empty range needs no key. */
bool keys_find_remote(const struct pd *pd, uint32_t qpn, struct remote_range range, unsigned access,
		      uint64_t *address);

bool keys_bind(const struct pd *pd, uint32_t qpn, const struct window_bind *bind);

#define KEYS_ANY_QPN UINT32_MAX

/* Only a window of type 2 can be invalidated, and by a peer only through its own queue pair. */
bool keys_invalidate(const struct pd *pd, uint32_t qpn, uint32_t key);
