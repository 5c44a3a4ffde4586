/* Which of a subnet's managers is its master, and how a standby watches that one. */
#pragma once

#include "control/sm/sm.h"
#include "dataplane/adapter/mad.h"
#include "dataplane/wire/smp.h"

/* OpenSM's default SM_Key and SA key. It ignores a manager that shows any other. */
#define SM_KEY UINT64_C(1)

/* Another manager, as the last sweep found it. */
struct sm_rival {
	struct ib_sm_info info;
	struct mad_message question; /* a Get of its SMInfo, by directed route */
};

/* A standby's copy of one of the master's tables. */
struct sm_mirror {
	struct sm *sm;
	struct mad_request request;
	GBytes *records; /* NULL until it has one */
	size_t stride;
};

struct sm_election {
	enum sm_state state;
	bool takes_office; /* what it knows of the subnet may be out of date */
	GArray *rivals;
	uint32_t activity; /* changes to the administrator's tables */

	/* Of a standby. */
	struct sm_rival watched;
	struct mad_request poll;
	struct timer next_poll;
	unsigned polls;
	bool mirrors_are_stale;
	struct sm_mirror members, services;
};

void sm_election_init(struct sm *sm);
/* After the client is closed. */
void sm_election_clear(struct sm *sm);

struct ib_sm_info sm_own_info(const struct sm *sm);
bool sm_outranks(const struct ib_sm_info *a, const struct ib_sm_info *b);
void sm_enter_state(struct sm *sm, enum sm_state state);
/* Answers a Get or a Set of SMInfo. */
void sm_answer_sm_info(struct sm *sm, const struct mad_message *request);

/* A timeout for a question to another manager, which the slowdown does not stretch needlessly. */
ps_t sm_rival_timeout_ps(const struct sm *sm);

/* standby.c */
void sm_standby_start(struct sm *sm, const struct sm_rival *master);
void sm_standby_stop(struct sm *sm);
/* Moves the copies of the old master's groups and services into service. */
void sm_standby_inherit(struct sm *sm);
