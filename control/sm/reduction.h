/* Reduction groups: reduction.c keeps their members, and reduction_trees.c their trees. */
#pragma once

#include "control/sm/subnet.h"
#include "dataplane/adapter/mad.h"
#include "dataplane/base/rng.h"
#include "dataplane/wire/reduce.h"

struct sm;

struct sm_reducer {
	struct sm_reduction *group;
	uint64_t key; /* its LID and its queue pair */
	uint64_t guid;
	uint32_t rank, qpn;
	uint16_t lid, switch_lid;
	bool has_reported; /* how far it has come, since the group last began to gather */
	uint32_t sequence;
	ps_t heard_ps;
	bool awaits_answer;
	struct mad_request answer; /* to its latest request */
};

/* A switch of a tree. It is named by GUID, since each sweep makes the subnet anew. */
struct sm_branch {
	uint64_t guid;
	uint8_t entry;
	struct reduce_neighbor parent;
	GArray *children; /* of struct reduce_neighbor, in the order of adding */
};

struct sm_reduction {
	GList link;
	char *key;
	struct reduce_record record; /* what all members are told */
	struct sm_reducer **members; /* by rank */
	unsigned size, member_count, report_count;
	bool was_complete, is_being_set;
	GArray *branches; /* NULL while it has no tree */
};

struct sm_reductions {
	GQueue groups;			   /* oldest first */
	GHashTable *open_groups, *members; /* by key */
	GArray *releases;		   /* entries that the switches have yet to free */
	bool is_due;			   /* there are such, or trees to build */
	unsigned rank_count;
	struct rng ids;
	struct timer leases;
};

/* False if another client of the port has taken the class. */
bool sm_reductions_listen(struct sm *sm);
void sm_reductions_init(struct sm *sm);
/* Forgets every group. Members that live on make theirs again at the next master. */
void sm_reductions_forget(struct sm *sm);
void sm_reductions_clear(struct sm *sm);

/* Drops the tree, and has the members say how far they have come, so that a new one can go on. */
void sm_reduction_gather(struct sm *sm, struct sm_reduction *group);
void sm_reduction_fail(struct sm *sm, struct sm_reduction *group, enum reduce_failure failure);
void sm_reduction_announce(struct sm *sm, struct sm_reduction *group, enum reduce_state state);

void sm_reduction_drop_tree(struct sm *sm, struct sm_reduction *group);

/* An entry that a switch must free. */
struct sm_release {
	uint64_t guid;
	be32_t tree;
	uint8_t entry;
};
