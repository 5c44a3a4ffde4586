/* Questions to the subnet administrator, asked through an open struct mad_client. */
#pragma once

#include "dataplane/adapter/mad.h"
#include "dataplane/wire/sa.h"

enum sa_outcome {
	SA_ANSWERED,
	SA_REFUSED, /* such as for an unknown GID, or a group that a join may not create */
	SA_TIMED_OUT,
};

/* A path or a multicast group, as its user needs it. */
struct sa_destination {
	union ib_gid gid;
	uint16_t lid, pkey;
	uint8_t sl, traffic_class, hop_limit;
	uint32_t flow_label;
	uint32_t qkey;		    /* of a group */
	unsigned mtu;		    /* bytes */
	unsigned rate_mbps;	    /* nominal */
	struct ib_path_record path; /* of a path: the whole record */
};

/* Embed one, zeroed, with `done` set. Starting it again cancels what it was doing. */
struct sa_query {
	/* `answer` is NULL unless SA_ANSWERED. This may free the query, or start it again. */
	void (*done)(struct sa_query *query, enum sa_outcome outcome,
		     const struct sa_destination *answer);
	uint16_t status; /* of the last response */
	struct mad_request request;
};

void sa_find_path(struct mad_client *client, struct sa_query *query, const union ib_gid *dgid,
		  uint16_t pkey);
/* `wanted` has the DGID, the P_Key, and the fields in `components`, a set of PATH_HAS_*. */
void sa_find_path_like(struct mad_client *client, struct sa_query *query,
		       const struct ib_path_record *wanted, uint64_t components);

/*
 * `join_state` is a set of UMAD_SA_MCM_JOIN_STATE_*. With `like`, a full member creates a missing
 * group with that one's keys, MTU, rate, SL and GRH fields; with NULL, the group must exist.
 */
void sa_join(struct mad_client *client, struct sa_query *query, const union ib_gid *mgid,
	     unsigned join_state, const struct sa_destination *like);
/* With a NULL `query` it is sent once, and nobody waits for the answer. */
void sa_leave(struct mad_client *client, struct sa_query *query, const union ib_gid *mgid,
	      unsigned join_state);

static inline void sa_cancel(struct sa_query *query)
{
	mad_request_cancel(&query->request);
}

static inline bool sa_is_pending(const struct sa_query *query)
{
	return mad_request_is_pending(&query->request);
}
