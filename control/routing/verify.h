/* Judges any tables, whoever made them: reachability, credit loops and balance. */
#pragma once

#include "control/routing/walk.h"

#define ROUTE_MAX_EXAMPLES 8

struct route_broken_pair {
	struct route_place source;
	struct route_place destination;
	uint16_t dlid;
	enum route_outcome outcome;
	struct route_place fault; /* the last switch and its output port, if any was reached */
};

/* Ordered pairs. One is broken if any LID of its destination cannot be reached. */
struct route_reach {
	uint64_t pair_count;
	uint64_t broken_count;
	unsigned example_count;
	struct route_broken_pair examples[ROUTE_MAX_EXAMPLES];
};

/* With groups: each port by which a packet for an end port can leave a switch that it can reach. */
struct route_choice_report {
	uint64_t count;	       /* at switches that have a group for the LID */
	uint64_t broken_count; /* the rest is about the first of these */
	struct route_place fault;
	uint16_t dlid;
	enum route_outcome outcome;
};

typedef struct route_report {
	struct route_reach end_ports; /* from each end port to each other */
	struct route_reach switches;  /* from each end port to each switch, and back */
	struct route_choice_report choices;

	/*
	 * Switch output ports (struct route_place), each waiting for credit on the next and the
	 * last on the first, with all traffic on one VL, and by any port of a group. Empty if there
	 * is no such cycle. `credit_loop` comes of paths between end ports alone; `management_loop`
	 * is one that closes only with the paths to and from switches, and is not looked for if
	 * there is a `credit_loop`.
	 */
	GArray *credit_loop;
	GArray *management_loop;

	/* Paths between end ports, by base LID, on each way of each cable between switches. */
	uint32_t *paths; /* by route_port_id() of the output port */
	uint32_t max_paths;
	uint32_t min_paths;
	struct route_place busiest; /* a port with `max_paths`, if there is such a cable */

	unsigned longest_path; /* between end ports, in switches */
} route_report;

struct route_report *route_verify(const struct route_graph *graph,
				  const struct route_tables *tables);
void route_report_free(struct route_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_report, route_report_free)
