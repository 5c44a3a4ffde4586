/* The routing engines: graph in, tables out. They keep no state, so any thread may run them. */
#pragma once

#include "control/routing/tables.h"

enum route_engine {
	ROUTE_FTREE,
	ROUTE_UPDN,
	ROUTE_MINHOP,
	ROUTE_FILE, /* only ever a plan's; see route_plan_impose() */
};

const char *route_engine_name(enum route_engine engine);
bool route_engine_parse(const char *name, enum route_engine *engine, GError **error);

typedef struct route_plan {
	enum route_engine engine; /* the one that made the tables */
	char *fallback_reason;	  /* why that is not the one asked for, or NULL */
	struct route_tables *tables;
	struct route_trees *trees; /* what multicast.h needs */
} route_plan;

/* Routes every LID from every switch that cables join to it. */
struct route_plan *route_compute(const struct route_graph *graph, enum route_engine engine);
/* The same tables, with groups (groups.h). minhop gets none, since it has no safe choices. */
struct route_plan *route_compute_adaptive(const struct route_graph *graph,
					  enum route_engine engine);
/* Puts the tables of a policy's `routes` in place of the computed ones. Multicast is unchanged. */
void route_plan_impose(struct route_plan *plan, const struct route_graph *graph,
		       GHashTable *routes);
void route_plan_free(struct route_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_plan, route_plan_free)
