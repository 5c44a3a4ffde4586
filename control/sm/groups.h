/* Multicast groups and their members. */
#pragma once

#include "control/sm/subnet.h"
#include "dataplane/wire/sa.h"
#include "topo/policy.h"

enum {
	SM_PROXY_JOIN = 0x80,
	SM_MGID_SIGNATURE = 0xa01b, /* of those that the administrator chooses */
	SM_JOIN_FULL =
		UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER | UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER,
	SM_JOIN_RECEIVES = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER | UMAD_SA_MCM_JOIN_STATE_NON_MEMBER,
};

struct sm_member {
	uint64_t guid;
	unsigned join_state;
	bool is_proxied; /* another port joined for it, so another may leave for it */
};

/* One MLID. It outlasts its group, because the switches must still be told that it is free. */
struct sm_group {
	uint16_t mlid;
	bool exists;
	bool is_permanent;
	bool is_stale;			       /* the switches may hold another tree for it */
	struct umad_sa_mcmember_record record; /* with no port and no join state */
	GHashTable *members;		       /* by GUID */
	unsigned full_members;
};

struct sm_groups {
	GPtrArray *by_mlid; /* from the first multicast LID on */
	GHashTable *by_mgid;
	GPtrArray *stale;
	unsigned lowest_free; /* no index below it is free */
};

void sm_groups_init(struct sm_groups *groups);
void sm_groups_clear(struct sm_groups *groups);
/* After discovery: drops the members that are gone, and has the trees worked out again. */
void sm_groups_follow(struct sm_groups *groups, const struct sm_subnet *subnet,
		      bool has_same_trees);
/* Makes the groups that the partitions always have. */
void sm_groups_provide(struct sm_groups *groups, const struct sm_subnet *subnet,
		       const struct topo_policy *policy);
/* Takes a group, with its MLID and any one member, from another manager's table. */
void sm_group_restore(struct sm_groups *groups, const struct umad_sa_mcmember_record *record);

struct sm_group *sm_group_find(const struct sm_groups *groups, const uint8_t *mgid);
/* Gives it an MLID, and an MGID if that is zero. NULL if no MLID is left. */
struct sm_group *sm_group_create(struct sm_groups *groups, const struct sm_subnet *subnet,
				 const struct umad_sa_mcmember_record *record);

/* NULL for a port that is not a member. */
struct sm_member *sm_group_member(const struct sm_group *group, uint64_t guid);
/* 0 for such a port. */
unsigned sm_group_join_state(const struct sm_group *group, uint64_t guid);
/* A group ends when its last full member leaves, unless it is permanent. */
void sm_group_set_join_state(struct sm_groups *groups, struct sm_group *group, uint64_t guid,
			     unsigned join_state);
