/* The names of one subnet's LIDs, for filters and for packets in words. */
#pragma once

#include "control/supervisor/fabric.h"
#include "dataplane/dissect/describe.h"

typedef struct naming {
	struct lid_names names;
	struct fabric *fabric;
	struct topo_end *owners; /* by LID */
	char *label;
} naming;

/* By the last refresh of the ports. */
struct naming *naming_new(struct fabric *fabric, uint32_t subnet);
void naming_free(struct naming *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(naming, naming_free)
