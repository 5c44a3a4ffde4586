/* What the files of a run share: its ranks, and the two ends of each flow. */
#pragma once

#include "control/workload/data.h"
#include "control/workload/run.h"
#include "dataplane/transport/queue_pair.h"

struct workload_run {
	const struct workload *workload;
	struct workload_results *results;
	struct rank **ranks; /* NULL for those that are elsewhere, or have no flow */
	/* By flow: the ends whose far ends are elsewhere, until they are used. */
	GHashTable *borders;
	ps_t start_ps;
	struct in_network *in_network; /* in place of `ranks`, for that kind */
	unsigned busy; /* senders that have something to send, and ranks whose timers run */

	/* Of the ends that have been closed. */
	uint64_t counters[TRANSPORT_COUNTERS];
};

TAILQ_HEAD(end_list, end);

struct rank {
	struct workload_run *run;
	unsigned number;
	struct port *port;
	struct data data;
	struct pd pd;
	struct region region;

	uint64_t awaited_bytes;
	uint64_t received[KIND_PARTS_MAX]; /* in a collective, by part */
	unsigned next_flow;		   /* of its own, to be begun */
	unsigned flows_under_way;
	struct timer timer; /* to close flows that are over, and to begin others */

	/* Every open end is on one of these. */
	struct end_list sending, ended, others;
};

/* One end of a flow: a queue pair, and how far it has come. Both ends cut the same messages. */
struct end {
	struct queue_pair pair;
	uint64_t posted_bytes, completed_bytes;
	uint64_t ready_bytes; /* that may be sent */
	struct rank *rank;
	struct end *far; /* NULL if it is elsewhere */
	struct end_list *list;
	TAILQ_ENTRY(end) link;
	unsigned flow;

	unsigned steps_begun;
	struct transfer left; /* of the latest step */
	struct ibv_sge message;
};

static inline const struct workload_flow *flow_of(const struct end *end)
{
	return &end->rank->run->workload->flows[end->flow];
}

static inline ps_t rank_now_ps(const struct rank *rank)
{
	return node_now(rank->port->node) - MIN(rank->run->start_ps, node_now(rank->port->node));
}

/* end.c */

/* On the rank's list of others. NULL if the adapter has no queue pair left. */
struct end *end_open(struct rank *rank, unsigned flow);
/* Not from within the transport. */
void end_close(struct end *end);
struct run_end end_address(const struct end *end);
void end_connect(struct end *end, struct run_end far);
void end_move(struct end *end, struct end_list *list);
/* Lets a sender get as far as `bytes`. */
void end_release(struct end *end, uint64_t bytes);
/* There are TRANSPORT_COUNTERS sums. */
void end_add_counters(const struct end *end, uint64_t *sums);

/* rank.c */

struct rank *rank_open(struct workload_run *run, unsigned number, struct port *port,
		       GError **error);
void rank_close(struct rank *rank);
void rank_wake(struct rank *rank, ps_t delay_ps);
void rank_note_arrival(struct rank *rank, unsigned flow, uint32_t bytes);
/* Everything has been acknowledged, or else `status` says why not. */
void rank_note_end(struct end *sender, enum ibv_wc_status status);
void rank_add_counters(const struct rank *rank, uint64_t *sums);
