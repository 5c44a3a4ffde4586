/*
 * A workload as a plan: its ranks, and the flows between them. It never changes, and the same
 * options make the same plan in every process. control/workload/run.h carries it out.
 */
#pragma once

#include <assert.h>
#include <inttypes.h>

#include "dataplane/base/error.h"
#include "dataplane/base/time.h"
#include "topo/model.h"

#define WORKLOAD_SIZE_DEFAULT (UINT64_C(1) << 20)
#define WORKLOAD_SIZE_MAX (UINT64_C(1) << 40)

enum {
	WORKLOAD_FLOWS_MAX = 1 << 24,
	WORKLOAD_TIMEOUT_DEFAULT = 16, /* 268 ms */
};

/* For help and completion. NULL ends the list. */
extern const char *const workload_names[];

/* Zero or NULL asks for the default, everywhere but in `name`. */
struct workload_options {
	const char *name;
	uint64_t size;	/* a rank's whole buffer, as in nccl-tests */
	uint64_t count; /* how often each flow of a pattern sends it */
	uint64_t chunk; /* the longest message */

	/* One or neither. Each group runs the workload by itself, and all at once. */
	uint64_t groups;     /* ranks are dealt out in turn: rank r is in group r % groups */
	uint64_t group_size; /* ranks are cut into runs: rank r is in group r / group_size */

	uint64_t seed;	    /* permutation and bisection */
	uint64_t shift;	    /* shift */
	const char *victim; /* incast: a port's name; by default, the last rank of each group */
	/* flows: the text of the file, from topo_read_input(), and its name for messages */
	const char *flows_text, *flows_name;

	uint64_t sl;
	uint16_t pkey;
	uint64_t timeout; /* of the queue pairs: 4.096 us times 2 to this power */
	bool checks;	  /* real payloads, real sums, and every byte verified; else hollow ones */
};

/* All that one rank sends to another over one RC connection. */
struct workload_flow {
	uint32_t from, to; /* ranks */
	uint64_t bytes;
	ps_t start_ps; /* after the start of the run */
	uint8_t sl;
	uint8_t part; /* which of the algorithm's connections it is */
};

struct workload {
	const struct workload_kind *kind;
	struct topo *topo;
	struct workload_options options; /* with the defaults filled in, and no texts but `name` */
	unsigned mtu;

	struct topo_end *ranks;
	unsigned rank_count, group_count, group_size;
	unsigned victim; /* its place in its group */

	/* By sender: those of rank r are from first_flow[r] up to first_flow[r + 1]. */
	struct workload_flow *flows;
	unsigned *first_flow;
	unsigned flow_count;
	uint64_t bytes; /* of all flows */
};

/* `ranks` is from rank_set_parse(), and is copied. */
struct workload *workload_create(const struct topo *topo, const GArray *ranks,
				 const struct workload_options *options, GError **error);
void workload_free(struct workload *workload);

typedef struct workload workload_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(workload_t, workload_free)

static inline const char *workload_rank_name(const struct workload *workload, unsigned rank)
{
	return workload->topo->nodes[workload->ranks[rank].node].name;
}

/* A rank's whole buffer. A file of flows has none, so what the average sender sends stands in. */
double workload_size(const struct workload *workload);

/* As nccl-tests define them, for a run that took `time_ps`. */
double workload_algbw_gbps(const struct workload *workload, ps_t time_ps);
double workload_busbw_gbps(const struct workload *workload, ps_t time_ps);

static inline double workload_gbps(double bytes, ps_t time_ps)
{
	return time_ps ? 8 * bytes * PS_PER_NS / (double)time_ps : 0;
}
