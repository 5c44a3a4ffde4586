#include <string.h>

#include "tests/unit/route_sketch.h"

static struct sketch *default_tree(void)
{
	return sketch_three_tiers(4, 2, 2);
}

/* The most flows on one link, over all patterns in which host i sends to host i + shift. */
static unsigned worst_shift_load(const struct sketch *s, const struct routed *r)
{
	unsigned count = s->hosts->len, worst = 0;

	for (unsigned shift = 1; shift < count; shift++) {
		g_autofree unsigned *loads = g_new0(unsigned, r->graph->port_id_count);

		for (unsigned i = 0; i < count; i++) {
			g_autoptr(GArray) hops = routed_walk(r, sketch_lid(s, i),
							     sketch_lid(s, (i + shift) % count));

			for (unsigned n = 0; n < hops->len; n++) {
				struct route_hop hop = g_array_index(hops, struct route_hop, n);
				unsigned load =
					++loads[route_port_id(r->graph, hop.sw, hop.out_port)];

				worst = MAX(worst, load);
			}
		}
	}
	return worst;
}

static void assert_sound_ftree(const struct routed *r)
{
	assert_int_equal(r->plan->engine, ROUTE_FTREE);
	assert_null(r->plan->fallback_reason);
	assert_connected(r);
	assert_no_credit_loop(r);
}

static void ftree_meets_the_lower_bound_on_the_default_tree(void **state)
{
	g_autoptr(sketch) s = default_tree();
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

	assert_sound_ftree(&r);
	assert_int_equal(r.report->end_ports.pair_count, 240);
	assert_int_equal(r.report->switches.pair_count, 2 * 16 * 20);
	assert_int_equal(r.report->max_paths, 14);
	assert_int_equal(r.report->min_paths, 12);
	assert_int_equal(r.report->longest_path, 5);
	assert_int_equal(worst_shift_load(s, &r), 1);
}

static void no_shift_shares_a_link_on_whole_trees(void **state)
{
	struct sketch *trees[] = {
		sketch_two_tiers(8, 4, 4, 1),
		sketch_two_tiers(6, 6, 2, 3),
		sketch_three_tiers(6, 3, 3),
		sketch_three_tiers(3, 4, 2),
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(trees); i++) {
		g_autoptr(sketch) s = trees[i];
		g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

		assert_sound_ftree(&r);
		assert_int_equal(worst_shift_load(s, &r), 1);
	}
}

static void a_nearly_empty_leaf_changes_no_other_route(void **state)
{
	g_autoptr(sketch) s = sketch_three_tiers(4, 8, 8);
	g_auto(routed) whole = routed_sketch(s, ROUTE_FTREE);

	g_array_set_size(s->hosts, s->hosts->len - 6);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	for (unsigned sw = 0; sw < s->switch_count; sw++)
		for (unsigned host = 0; host < s->hosts->len; host++)
			assert_int_equal(route_table(r.plan->tables, sw)[sketch_lid(s, host)],
					 route_table(whole.plan->tables, sw)[sketch_lid(s, host)]);
}

static void balance_does_not_need_guids_in_order(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		g_autoptr(sketch) s = sketch_three_tiers(6, 3, 3);

		sketch_shuffle_guids(s, &(struct rng){ seed });
		g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
		assert_int_equal(r.report->max_paths, 51);
		assert_int_equal(r.report->min_paths, 45);
	}
}

static void a_missing_cable_is_spread_over_the_others(void **state)
{
	static const unsigned cables[] = { 0, 777, 2047 };

	for (unsigned i = 0; i < G_N_ELEMENTS(cables); i++) {
		g_autoptr(sketch) s = sketch_two_tiers(64, 32, 32, 1);

		g_array_remove_index(s->cables, cables[i]);
		g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
		assert_sound_ftree(&r);
		assert_in_range(r.report->max_paths, 2081, 2144);
		assert_int_equal(r.report->longest_path, 3);
	}
}

static void a_missing_cable_changes_few_blocks(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(64, 32, 32, 1);
	g_auto(routed) before = routed_sketch(s, ROUTE_FTREE);
	size_t size = (size_t)before.plan->tables->size * s->switch_count;
	unsigned changed = 0;

	assert_int_equal(before.report->max_paths, 2016);
	assert_int_equal(before.report->min_paths, 2016);
	g_array_remove_index(s->cables, 777);
	g_auto(routed) after = routed_sketch(s, ROUTE_FTREE);
	for (size_t at = 0; at < size; at += ROUTE_BLOCK_SIZE)
		changed += memcmp(&before.plan->tables->ports[at], &after.plan->tables->ports[at],
				  ROUTE_BLOCK_SIZE) != 0;
	assert_in_range(changed, 1, size / ROUTE_BLOCK_SIZE / 8);
}

static void every_cable_is_used_though_no_leaf_is_whole(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(8, 8, 8, 1);

	for (unsigned leaf = 8; leaf-- > 0;)
		g_array_remove_index(s->cables, 8 * leaf + leaf);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	assert_sound_ftree(&r);
	assert_in_range(r.report->max_paths, 64, 72);
	assert_in_range(r.report->min_paths, 56, 64);
	assert_int_equal(r.report->longest_path, 3);
}

static void ftree_leaves_cables_within_a_tier_idle(void **state)
{
	g_autoptr(sketch) s = default_tree();

	sketch_join(s, 0, 1);
	sketch_join(s, 16, 18);
	sketch_join(s, 8, 8);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	assert_sound_ftree(&r);
	assert_int_equal(r.report->paths[route_port_id(r.graph, 0, 5)], 0);
	assert_int_equal(r.report->max_paths, 14);
	assert_int_equal(worst_shift_load(s, &r), 1);
}

static void ftree_uses_a_cable_within_a_tier_if_nothing_else_is_left(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(4, 2, 2, 1);

	sketch_join(s, 0, sketch_switches(s, 1, 2));
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	assert_sound_ftree(&r);
}

static void hosts_on_a_core_and_a_spine_do_not_make_them_leaves(void **state)
{
	g_autoptr(sketch) s = default_tree();

	sketch_hosts(s, 16, 2);
	sketch_hosts(s, 11, 1);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	assert_sound_ftree(&r);
	assert_in_range(r.report->max_paths, 17, 20);
	/*
	 * The core and the spine are in different planes, so the path
	 * between them turns at a leaf.
	 */
	assert_int_equal(r.report->longest_path, 6);
}

static void leaves_without_hosts_do_not_upset_the_balance(void **state)
{
	g_autoptr(sketch) s = sketch_three_tiers(4, 8, 2);

	g_array_set_size(s->hosts, 256 - 3 * 8);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	assert_sound_ftree(&r);
	assert_in_range(r.report->max_paths, 224, 240);
}

static void ftree_says_why_a_ring_is_no_fat_tree(void **state)
{
	g_autoptr(sketch) s = sketch_ring(6);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

	assert_int_equal(r.plan->engine, ROUTE_UPDN);
	assert_string_equal(
		r.plan->fallback_reason,
		"the fabric is no fat-tree: no switch lies above any two of its 6 leaves");
}

static void rings_of_five_or_more_loop_under_minhop_but_not_updn(void **state)
{
	for (unsigned count = 3; count <= 12; count++) {
		g_autoptr(sketch) s = sketch_ring(count);
		g_auto(routed) minhop = routed_sketch(s, ROUTE_MINHOP);
		g_auto(routed) updn = routed_sketch(s, ROUTE_UPDN);

		assert_connected(&minhop);
		assert_int_equal(minhop.report->longest_path, count / 2 + 1);
		assert_int_equal(minhop.report->credit_loop->len, count >= 5 ? count : 0);
		assert_connected(&updn);
		assert_no_credit_loop(&updn);
	}
}

static void the_lids_of_one_port_take_different_spines(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(4, 4, 4, 1);
	unsigned spines = 0;

	s->lmc = 2;
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	assert_sound_ftree(&r);
	for (unsigned i = 0; i < 4; i++) {
		g_autoptr(GArray) hops = routed_walk(&r, sketch_lid(s, 0), sketch_lid(s, 9) + i);

		spines |= 1u << g_array_index(hops, struct route_hop, 1).sw;
	}
	assert_int_equal(spines, 0xf0);
}

static void a_switch_may_have_254_ports(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(2, 127, 1, 127);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

	assert_sound_ftree(&r);
	assert_int_equal(r.report->max_paths, 127);
}

static void ten_thousand_ports_are_routed_evenly(void **state)
{
	g_autoptr(sketch) s = sketch_three_tiers(10, 32, 8);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

	assert_sound_ftree(&r);
	assert_int_equal(r.report->max_paths, 10240 - 32);
	assert_int_equal(r.report->min_paths, 10240 - 1024);
}

/* Ordered pairs of hosts that no cables join. */
static uint64_t count_parted_pairs(const struct sketch *s)
{
	unsigned part[SKETCH_MAX_SWITCHES];
	uint64_t count = 0;

	for (unsigned i = 0; i < s->switch_count; i++)
		part[i] = i;
	for (unsigned i = 0; i < s->cables->len; i++) {
		struct sketch_cable cable = g_array_index(s->cables, struct sketch_cable, i);
		unsigned from = part[cable.a], to = part[cable.b];

		for (unsigned sw = 0; sw < s->switch_count; sw++)
			part[sw] = part[sw] == from ? to : part[sw];
	}
	for (unsigned a = 0; a < s->hosts->len; a++)
		for (unsigned b = 0; b < s->hosts->len; b++)
			count += part[g_array_index(s->hosts, struct sketch_cable, a).a] !=
				 part[g_array_index(s->hosts, struct sketch_cable, b).a];
	return count;
}

static void damaged_trees_keep_every_possible_path_and_no_credit_loop(void **state)
{
	unsigned still_trees = 0;

	for (uint64_t seed = 0; seed < 1000; seed++) {
		g_autoptr(sketch) s = sketch_damaged_tree(&(struct rng){ seed });
		g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

		assert_int_equal(r.report->end_ports.broken_count, count_parted_pairs(s));
		assert_no_credit_loop(&r);
		still_trees += r.plan->engine == ROUTE_FTREE;
	}
	assert_in_range(still_trees, 700, 1000);
}

static void random_fabrics_are_connected_and_only_minhop_loops(void **state)
{
	for (uint64_t seed = 0; seed < 1500; seed++) {
		g_autoptr(sketch) s = sketch_random(&(struct rng){ seed });

		s->lmc = seed % 2;
		g_auto(routed) r = routed_sketch(s, seed % 3);
		assert_connected(&r);
		if (r.plan->engine != ROUTE_MINHOP)
			assert_no_credit_loop(&r);
	}
}

static void tables_do_not_depend_on_the_order_of_discovery(void **state)
{
	for (uint64_t seed = 0; seed < 60; seed++) {
		struct rng rng = { seed };
		g_autoptr(sketch) s = seed % 2 ? sketch_damaged_tree(&rng) : sketch_random(&rng);
		g_auto(routed) a = routed_sketch(s, seed % 3);
		g_auto(routed) b = routed_graph(sketch_build(s, true), seed % 3);

		assert_memory_equal(a.plan->tables->ports, b.plan->tables->ports,
				    (size_t)a.plan->tables->size * s->switch_count);
	}
}

static void engines_are_found_by_name(void **state)
{
	g_autoptr(GError) error = NULL;
	enum route_engine engine;

	assert_true(route_engine_parse("updn", &engine, NULL));
	assert_string_equal(route_engine_name(engine), "updn");
	assert_false(route_engine_parse("minhops", &engine, &error));
	assert_string_equal(error->message,
			    "there is no routing engine 'minhops'; did you mean minhop?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ftree_meets_the_lower_bound_on_the_default_tree),
		cmocka_unit_test(no_shift_shares_a_link_on_whole_trees),
		cmocka_unit_test(a_nearly_empty_leaf_changes_no_other_route),
		cmocka_unit_test(balance_does_not_need_guids_in_order),
		cmocka_unit_test(a_missing_cable_is_spread_over_the_others),
		cmocka_unit_test(a_missing_cable_changes_few_blocks),
		cmocka_unit_test(every_cable_is_used_though_no_leaf_is_whole),
		cmocka_unit_test(ftree_leaves_cables_within_a_tier_idle),
		cmocka_unit_test(ftree_uses_a_cable_within_a_tier_if_nothing_else_is_left),
		cmocka_unit_test(hosts_on_a_core_and_a_spine_do_not_make_them_leaves),
		cmocka_unit_test(leaves_without_hosts_do_not_upset_the_balance),
		cmocka_unit_test(ftree_says_why_a_ring_is_no_fat_tree),
		cmocka_unit_test(rings_of_five_or_more_loop_under_minhop_but_not_updn),
		cmocka_unit_test(the_lids_of_one_port_take_different_spines),
		cmocka_unit_test(a_switch_may_have_254_ports),
		cmocka_unit_test(ten_thousand_ports_are_routed_evenly),
		cmocka_unit_test(damaged_trees_keep_every_possible_path_and_no_credit_loop),
		cmocka_unit_test(random_fabrics_are_connected_and_only_minhop_loops),
		cmocka_unit_test(tables_do_not_depend_on_the_order_of_discovery),
		cmocka_unit_test(engines_are_found_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
