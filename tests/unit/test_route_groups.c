/* The groups of adaptive routing, and the verifier's check of every choice in them. */
#include "control/routing/groups.h"
#include "tests/unit/route_sketch.h"

static struct routed routed_adaptively(const struct sketch *s, enum route_engine engine)
{
	struct route_graph *graph = sketch_build(s, false);
	struct route_plan *plan = route_compute_adaptive(graph, engine);

	return (struct routed){ graph, plan, route_verify(graph, plan->tables) };
}

static const struct ib_port_mask *group_of(const struct routed *r, uint32_t sw, uint16_t lid)
{
	const struct route_groups *groups = r->plan->tables->groups;

	return route_group_mask(groups, sw, route_group_numbers(groups, sw)[lid]);
}

static unsigned count_ports(const struct ib_port_mask *mask)
{
	unsigned count = 0;

	for (size_t i = 0; i < sizeof(mask->bytes); i++)
		count += (unsigned)__builtin_popcount(mask->bytes[i]);
	return count;
}

static void on_a_whole_tree_every_way_up_is_a_choice(void **state)
{
	g_autoptr(sketch) s = sketch_three_tiers(4, 4, 4);
	g_auto(routed) r = routed_adaptively(s, ROUTE_FTREE);
	g_auto(routed) plain = routed_sketch(s, ROUTE_FTREE);

	for (unsigned host = 0; host < 64; host++) {
		unsigned with_groups = 0;

		for (uint32_t sw = 0; sw < r.graph->switch_count; sw++) {
			unsigned count = count_ports(group_of(&r, sw, sketch_lid(s, host)));

			assert_true(count == 0 || count == 4);
			with_groups += count != 0;
		}
		/* The other leaves, and the spines of the other pods. */
		assert_int_equal(with_groups, 15 + 12);
	}
	assert_memory_equal(r.plan->tables->ports, plain.plan->tables->ports,
			    (size_t)r.plan->tables->size * s->switch_count);
}

static uint8_t any_port(const struct ib_port_mask *mask, struct rng *rng)
{
	unsigned port = 0;

	for (unsigned left = 1 + rng_below(rng, count_ports(mask)); left;)
		left -= ib_port_mask_has(mask, ++port);
	return (uint8_t)port;
}

/* Without the verifier: adds the turns of one way to each host from one source. */
static void wander(const struct routed *r, const struct sketch *s, struct rng *rng, GArray *turns)
{
	uint16_t slid = sketch_lid(s, rng_below(rng, s->hosts->len));
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct route_hop));

	for (unsigned host = 0; host < s->hosts->len; host++) {
		uint16_t dlid = sketch_lid(s, host);
		enum route_outcome was = route_walk(r->graph, r->plan->tables, slid, dlid, hops);

		for (uint32_t sw = 0; sw < r->graph->switch_count; sw++)
			if (count_ports(group_of(r, sw, dlid)))
				route_table(r->plan->tables, sw)[dlid] =
					any_port(group_of(r, sw, dlid), rng);
		g_array_set_size(hops, 0);
		assert_int_equal(route_walk(r->graph, r->plan->tables, slid, dlid, hops), was);
		add_turns(turns, r->graph, hops);
		g_array_set_size(hops, 0);
	}
}

static void no_choice_closes_a_credit_loop_whatever_is_missing(void **state)
{
	uint64_t choices = 0;

	for (uint64_t seed = 0; seed < 600; seed++) {
		struct rng rng = { seed };
		g_autoptr(sketch) s = seed % 3 ? sketch_damaged_tree(&rng) : sketch_random(&rng);
		g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct turn));

		s->lmc = seed % 5 == 0;
		g_auto(routed) r = routed_adaptively(s, seed % 4 ? ROUTE_FTREE : ROUTE_UPDN);

		assert_no_credit_loop(&r);
		assert_int_equal(r.report->choices.broken_count, 0);
		choices += r.report->choices.count;
		for (unsigned i = 0; seed % 10 < 2 && s->hosts->len && i < 30; i++)
			wander(&r, s, &rng, turns);
		assert_false(turns_deadlock(turns, r.graph));
	}
	assert_true(choices > 100000);
}

static void allow(struct route_tables *tables, uint32_t sw, uint16_t lid, uint8_t port)
{
	struct ib_port_mask mask = { 0 };

	ib_port_mask_add(&mask, port);
	route_group_numbers(tables->groups, sw)[lid] =
		route_groups_number(tables->groups, sw, &mask);
}

/* The static routes are updn's, and the groups add minhop's. */
static void the_verifier_finds_a_loop_that_only_the_groups_close(void **state)
{
	g_autoptr(sketch) s = sketch_ring(5);
	g_auto(routed) r = routed_adaptively(s, ROUTE_UPDN);
	g_auto(routed) shortest = routed_adaptively(s, ROUTE_MINHOP);

	assert_null(shortest.plan->tables->groups);
	for (uint32_t sw = 0; sw < 5; sw++)
		for (unsigned host = 0; host < 5; host++)
			allow(r.plan->tables, sw, sketch_lid(s, host),
			      route_lookup(shortest.plan->tables, sw, sketch_lid(s, host)));

	g_autoptr(route_report) report = route_verify(r.graph, r.plan->tables);

	assert_int_equal(report->credit_loop->len, 5);
	assert_int_equal(report->choices.broken_count, 0);
}

static void the_verifier_finds_a_choice_that_goes_astray(void **state)
{
	static const struct {
		uint8_t port;
		enum route_outcome outcome;
	} cases[] = { { 2, ROUTE_WRONG_DESTINATION },
		      { 3, ROUTE_FORWARDING_LOOP },
		      { 9, ROUTE_NO_CABLE } };
	g_autoptr(sketch) s = sketch_two_tiers(2, 2, 2, 1);
	g_auto(routed) r = routed_adaptively(s, ROUTE_FTREE);
	uint16_t lid = sketch_lid(s, 0);
	uint32_t leaf = r.graph->end_ports[route_lid_owner(r.graph, lid).index].peer.index;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		allow(r.plan->tables, leaf, lid, cases[i].port);

		g_autoptr(route_report) report = route_verify(r.graph, r.plan->tables);

		assert_int_equal(report->end_ports.broken_count, 0);
		assert_int_equal(report->choices.broken_count, 1);
		assert_int_equal(report->choices.dlid, lid);
		assert_int_equal(report->choices.outcome, cases[i].outcome);
	}
}

static void a_switch_that_is_out_of_groups_keeps_the_static_route(void **state)
{
	struct route_groups *groups = route_groups_new(1, ROUTE_BLOCK_SIZE);

	for (unsigned i = 1; i <= ADAPTIVE_GROUP_COUNT; i++) {
		const struct ib_port_mask mask = { { (uint8_t)i, 1 } };

		assert_int_equal(route_groups_number(groups, 0, &mask), i % ADAPTIVE_GROUP_COUNT);
	}
	route_groups_free(groups);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(on_a_whole_tree_every_way_up_is_a_choice),
		cmocka_unit_test(no_choice_closes_a_credit_loop_whatever_is_missing),
		cmocka_unit_test(the_verifier_finds_a_loop_that_only_the_groups_close),
		cmocka_unit_test(the_verifier_finds_a_choice_that_goes_astray),
		cmocka_unit_test(a_switch_that_is_out_of_groups_keeps_the_static_route),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
