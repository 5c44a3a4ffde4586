/* Fabrics for the routing tests, drawn cable by cable so that a test can damage or shuffle them. */
#pragma once

#include "control/routing/builder.h"
#include "control/routing/engine.h"
#include "control/routing/verify.h"
#include "dataplane/base/rng.h"
#include "tests/check.h"

#define SKETCH_MAX_SWITCHES 1024

struct sketch_cable {
	unsigned a, a_port, b, b_port;
};

/* Switches and hosts are numbered from 0 as they are added. Host n has GUID n + 1. */
typedef struct sketch {
	unsigned switch_count;
	uint64_t guids[SKETCH_MAX_SWITCHES];
	unsigned port_counts[SKETCH_MAX_SWITCHES];
	GArray *hosts;	/* of struct sketch_cable, of which only `a` and `a_port` count */
	GArray *cables; /* between switches */
	unsigned lmc;
} sketch;

static inline struct sketch *sketch_new(void)
{
	struct sketch *s = g_new0(struct sketch, 1);

	s->hosts = g_array_new(false, false, sizeof(struct sketch_cable));
	s->cables = g_array_new(false, false, sizeof(struct sketch_cable));
	return s;
}

static inline void sketch_free(struct sketch *s)
{
	g_array_unref(s->hosts);
	g_array_unref(s->cables);
	g_free(s);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sketch, sketch_free)

static inline void sketch_hosts(struct sketch *s, unsigned sw, unsigned count)
{
	while (count--) {
		struct sketch_cable cable = { .a = sw, .a_port = ++s->port_counts[sw] };

		g_array_append_val(s->hosts, cable);
	}
}

/* Returns the first of them. */
static inline unsigned sketch_switches(struct sketch *s, unsigned count, unsigned hosts_each)
{
	for (unsigned i = 0; i < count; i++, s->switch_count++) {
		s->guids[s->switch_count] = 0x100000 + s->switch_count;
		sketch_hosts(s, s->switch_count, hosts_each);
	}
	return s->switch_count - count;
}

static inline void sketch_join(struct sketch *s, unsigned a, unsigned b)
{
	struct sketch_cable cable = { .a = a, .a_port = ++s->port_counts[a], .b = b };

	cable.b_port = ++s->port_counts[b];
	g_array_append_val(s->cables, cable);
}

static inline void sketch_mesh(struct sketch *s, unsigned first_a, unsigned count_a,
			       unsigned first_b, unsigned count_b, unsigned parallel)
{
	for (unsigned a = 0; a < count_a; a++)
		for (unsigned b = 0; b < count_b * parallel; b++)
			sketch_join(s, first_a + a, first_b + b / parallel);
}

static inline struct sketch *sketch_two_tiers(unsigned leaves, unsigned hosts, unsigned spines,
					      unsigned parallel)
{
	struct sketch *s = sketch_new();

	sketch_switches(s, leaves, hosts);
	sketch_mesh(s, 0, leaves, sketch_switches(s, spines, 0), spines, parallel);
	return s;
}

/* A pod has `width` leaves of `width` hosts, and `width` spines; each plane has `cores` cores. */
static inline struct sketch *sketch_three_tiers(unsigned pods, unsigned width, unsigned cores)
{
	struct sketch *s = sketch_new();
	unsigned leaf = sketch_switches(s, pods * width, width);
	unsigned spine = sketch_switches(s, pods * width, 0);
	unsigned core = sketch_switches(s, width * cores, 0);

	for (unsigned pod = 0; pod < pods; pod++)
		sketch_mesh(s, leaf + pod * width, width, spine + pod * width, width, 1);
	for (unsigned i = 0; i < pods * width; i++)
		sketch_mesh(s, spine + i, 1, core + i % width * cores, cores, width / cores);
	return s;
}

static inline struct sketch *sketch_ring(unsigned count)
{
	struct sketch *s = sketch_new();

	sketch_switches(s, count, 1);
	for (unsigned i = 0; i < count; i++)
		sketch_join(s, i, (i + 1) % count);
	return s;
}

static inline void sketch_shuffle_guids(struct sketch *s, struct rng *rng)
{
	for (unsigned i = 0; i < s->switch_count; i++)
		s->guids[i] = rng_next(rng);
}

/* Connected, with parallel cables, cables from a switch to itself and switches without hosts. */
static inline struct sketch *sketch_random(struct rng *rng)
{
	struct sketch *s = sketch_new();
	unsigned count = 1 + rng_below(rng, 24);

	for (unsigned i = 0; i < count; i++) {
		sketch_switches(s, 1, i == 0 ? 2 : rng_below(rng, 2) * rng_below(rng, 4));
		if (i > 0)
			sketch_join(s, i, rng_below(rng, i));
	}
	for (unsigned extra = rng_below(rng, 2 * count); extra > 0; extra--) {
		unsigned a = rng_below(rng, count);

		sketch_join(s, a, rng_below(rng, count));
	}
	sketch_shuffle_guids(s, rng);
	return s;
}

static inline struct sketch *sketch_damaged_tree(struct rng *rng)
{
	unsigned width = 2 + rng_below(rng, 3), count = 2 + rng_below(rng, 4);
	struct sketch *s = rng_below(rng, 2) ? sketch_three_tiers(count, width, width)
					     : sketch_two_tiers(2 * count, 3, width, 1 + count % 2);

	for (unsigned cuts = rng_below(rng, s->cables->len * 2 / 3); cuts > 0; cuts--)
		g_array_remove_index(s->cables, rng_below(rng, s->cables->len));
	for (unsigned strays = rng_below(rng, 3); strays > 0; strays--) {
		unsigned sw = rng_below(rng, s->switch_count);

		sketch_join(s, sw, rng_below(rng, s->switch_count));
		sketch_hosts(s, rng_below(rng, s->switch_count), 1);
	}
	sketch_shuffle_guids(s, rng);
	return s;
}

static inline uint16_t sketch_lid(const struct sketch *s, unsigned host)
{
	return (host + 1) << s->lmc;
}

static inline uint16_t sketch_switch_lid(const struct sketch *s, unsigned sw)
{
	return sketch_lid(s, s->hosts->len) + sw;
}

/* `backwards` adds the same things in the opposite order, and each cable from its other end. */
static inline struct route_graph *sketch_build(const struct sketch *s, bool backwards)
{
	struct route_builder *builder = route_builder_new();

	for (unsigned n = 0; n < s->switch_count; n++) {
		unsigned i = backwards ? s->switch_count - 1 - n : n;

		route_builder_add_switch(builder, s->guids[i], sketch_switch_lid(s, i),
					 s->port_counts[i]);
	}
	for (unsigned n = 0; n < s->hosts->len; n++) {
		unsigned i = backwards ? s->hosts->len - 1 - n : n;
		struct sketch_cable c = g_array_index(s->hosts, struct sketch_cable, i);

		route_builder_add_end_port(builder, i + 1, sketch_lid(s, i), s->lmc);
		route_builder_add_cable(builder, i + 1, ROUTE_AT_END_PORT, s->guids[c.a], c.a_port);
	}
	for (unsigned n = 0; n < s->cables->len; n++) {
		struct sketch_cable c = g_array_index(s->cables, struct sketch_cable,
						      backwards ? s->cables->len - 1 - n : n);

		if (backwards)
			c = (struct sketch_cable){ c.b, c.b_port, c.a, c.a_port };
		route_builder_add_cable(builder, s->guids[c.a], c.a_port, s->guids[c.b], c.b_port);
	}
	struct route_graph *graph = route_builder_finish(builder, NULL);
	assert_non_null(graph);
	return graph;
}

/* A graph, routed and verified. */
typedef struct routed {
	struct route_graph *graph;
	struct route_plan *plan;
	struct route_report *report;
} routed;

static inline struct routed routed_graph(struct route_graph *graph, enum route_engine engine)
{
	struct route_plan *plan = route_compute(graph, engine);

	return (struct routed){ graph, plan, route_verify(graph, plan->tables) };
}

static inline struct routed routed_sketch(const struct sketch *s, enum route_engine engine)
{
	return routed_graph(sketch_build(s, false), engine);
}

static inline void routed_clear(struct routed *r)
{
	route_report_free(r->report);
	route_plan_free(r->plan);
	route_graph_free(r->graph);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(routed, routed_clear)

static inline void assert_connected(const struct routed *r)
{
	assert_int_equal(r->report->end_ports.broken_count, 0);
	assert_int_equal(r->report->switches.broken_count, 0);
}

static inline void assert_no_credit_loop(const struct routed *r)
{
	assert_int_equal(r->report->credit_loop->len, 0);
	assert_int_equal(r->report->management_loop->len, 0);
}

/* The hops of a path that must exist. */
static inline GArray *routed_walk(const struct routed *r, uint16_t slid, uint16_t dlid)
{
	GArray *hops = g_array_new(false, false, sizeof(struct route_hop));

	assert_int_equal(route_walk(r->graph, r->plan->tables, slid, dlid, hops), ROUTE_DELIVERED);
	return hops;
}

/* An independent check for credit loops: each turn says that one port waits on another. */
struct turn {
	uint32_t from, to;
};

static inline void add_turns(GArray *turns, const struct route_graph *graph, const GArray *hops)
{
	for (unsigned i = 1; i < hops->len; i++) {
		const struct route_hop *hop = &g_array_index(hops, struct route_hop, i);

		if (hop->out_port > graph->switches[hop->sw].port_count)
			continue;
		struct turn turn = { route_port_id(graph, hop[-1].sw, hop[-1].out_port),
				     route_port_id(graph, hop->sw, hop->out_port) };
		g_array_append_val(turns, turn);
	}
}

/* Strikes out turns onto ports that wait on nothing, until none can go. */
static inline bool turns_deadlock(GArray *turns, const struct route_graph *graph)
{
	for (unsigned before = 0; before != turns->len;) {
		g_autofree bool *waiting = g_new0(bool, graph->port_id_count);

		before = turns->len;
		for (unsigned i = 0; i < turns->len; i++)
			waiting[g_array_index(turns, struct turn, i).from] = true;
		for (unsigned i = turns->len; i-- > 0;)
			if (!waiting[g_array_index(turns, struct turn, i).to])
				g_array_remove_index_fast(turns, i);
	}
	return turns->len > 0;
}
