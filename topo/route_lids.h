/* Reconciles the LIDs that a file of routes shows with those of the topology. */
#pragma once

#include "topo/model.h"

typedef struct topo_route_lids topo_route_lids;

struct topo_route_lids *topo_route_lids_new(struct topo *topo);
void topo_route_lids_free(struct topo_route_lids *lids);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_route_lids, topo_route_lids_free)

/* The file says that `lid` leads to the port with this GUID, which the topology need not have. */
bool topo_route_lids_claim(struct topo_route_lids *lids, uint32_t subnet, unsigned lid,
			   uint64_t guid, GError **error);

/* Once all is claimed, gives the ports that had no LID theirs. */
bool topo_route_lids_adopt(struct topo_route_lids *lids, GError **error);

bool topo_route_lids_has_owner(const struct topo_route_lids *lids, uint32_t subnet, unsigned lid);

/* How many ports need a LID and have none; `example` is set to one of them. */
unsigned topo_route_lids_missing(const struct topo_route_lids *lids, struct topo_end *example);
