/* Members of reduction groups on the hosts of a lab, with buffers that they reduce in place. */
#pragma once

#include "dataplane/base/rng.h"
#include "dataplane/reduce/member.h"
#include "tests/fabric/lab.h"

#define REDUCERS_PATIENCE_PS (20 * PS_PER_S)

struct summer {
	struct reduce_member member;
	bool is_open;
	uint8_t *buffer;
	uint8_t kept[REDUCE_SLOTS][REDUCE_CHUNK_MAX];
};

struct team {
	struct lab *lab;
	unsigned size;
	struct summer *members;
	struct rng rng;
	uint8_t *expected;
	size_t bytes;
};

/* `hosts` is a list with spaces, by rank. It starts their joins. The lab owns the team. */
struct team *team_open(struct lab *lab, const char *name, const char *hosts);
/* The same, and all must succeed. */
struct team *team_join(struct lab *lab, const char *name, const char *hosts);
/* One member of `setup.size`. The ops, the port and what is left at 0 are filled in. */
struct team *team_open_one(struct lab *lab, const char *host, struct reduce_setup setup);
void team_leave(struct team *team, unsigned rank);

/* Fills the buffers with seeded numbers, and works out the result in order of rank. */
void team_fill(struct team *team, enum reduce_type type, enum reduce_operation operation,
	       size_t count);
/* The same, and starts them all. */
void team_start(struct team *team, enum reduce_type type, enum reduce_operation operation,
		size_t count);
/* Runs until no member is busy. */
void team_await(struct team *team);
/* Each of these awaits first, and looks at all that have not left. */
void team_expect_exact(struct team *team);
void team_expect_failure(struct team *team, enum reduce_failure failure);

/* Over all switches. */
unsigned lab_reduction_trees(struct lab *lab);
