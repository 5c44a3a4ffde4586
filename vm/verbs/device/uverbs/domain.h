/* A protection domain, and what else it holds beside queues: address handles, regions, windows. */
#pragma once

#include "dataplane/transport/work.h"
#include "vm/verbs/device/uverbs/commands.h"

struct uverbs_pd {
	struct uverbs_object object;
	struct pd pd;
};

struct uverbs_ah {
	struct uverbs_object object;
	struct uverbs_pd *domain;
	struct ud_address address;
};

/* To the provider, an address handle's number of 0 means that the kernel has no such numbers. */
enum {
	UVERBS_FIRST_AH_NUMBER = 1
};

static inline struct uverbs_pd *uverbs_pd_of(struct pd *pd)
{
	return owner_of(pd, struct uverbs_pd, pd);
}
