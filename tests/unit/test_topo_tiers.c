/* A tree that has lost cables keeps its tiers. */
#include "tests/unit/topo_check.h"
#include "topo/graph.h"
#include "topo/tiers.h"

/* Bit n of `cuts` stands for the nth cable between switches. */
static bool is_cut(const struct topo *topo, uint32_t cable, uint32_t cuts)
{
	for (uint32_t i = 0; i < cable; i++) {
		const struct topo_end *ends = topo->cables[i].ends;

		cuts >>= topo->nodes[ends[0].node].type == topo->nodes[ends[1].node].type;
	}
	return cuts & 1;
}

static struct topo_graph *graph_without(const struct topo *topo, uint32_t cuts)
{
	g_autoptr(topo_graph) whole = topo_graph_of(topo);
	struct topo_graph *graph = topo_graph_new(whole->count, whole->first_link[whole->count]);
	uint32_t count = 0;

	for (uint32_t sw = 0; sw < whole->count; sw++) {
		topo_foreach_link(link, whole, sw)
			if (!is_cut(topo, whole->cables[link], cuts))
				graph->to[count++] = whole->to[link];
		graph->first_link[sw + 1] = count;
		graph->weights[sw] = whole->weights[sw];
	}
	return graph;
}

/* Each switch that still has a cable must be in the tier that its name says. */
static void assert_tiers_as_named(const struct topo *topo, uint32_t cuts)
{
	g_autoptr(topo_graph) graph = graph_without(topo, cuts);
	g_autofree uint32_t *tiers = topo_graph_tiers(graph);

	for (uint32_t sw = 0; sw < graph->count; sw++) {
		struct topo_tier_name tier = topo_tier_name(tiers[sw]);

		if (graph->first_link[sw] != graph->first_link[sw + 1] &&
		    !g_str_has_prefix(topo->nodes[sw].name, tier.text))
			fail_msg("without cables %#x, %s is taken for a %s", cuts,
				 topo->nodes[sw].name, tier.text);
	}
}

static void assert_tiers_outlast(const char *source, unsigned cable_count, int most_cuts)
{
	g_autoptr(topo_t) topo = load(source);

	assert_tiers_as_named(topo, 0);
	for (int count = 1; count <= most_cuts; count++) {
		/* Every number with `count` bits set, in rising order. */
		for (uint64_t cuts = (UINT64_C(1) << count) - 1; !(cuts >> cable_count);) {
			uint64_t carried = cuts + (cuts & -cuts);

			assert_tiers_as_named(topo, cuts);
			cuts = carried | (cuts ^ carried) >> (__builtin_ctzll(cuts) + 2);
		}
	}
}

static void two_leaves_and_two_spines_are_two_tiers_without_an_uplink(void **state)
{
	g_autoptr(topo_t) topo =
		load("ibemu: 1\nfrom: leaf-spine:leaves=2,spines=2,hosts=2\nremove: ['leaf1:3']\n");
	g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);

	assert_counts(topo, 4, 4, 7);
	assert_int_equal(tiers->tier_count, 2);
	assert_int_equal(tiers->pod_count, 2);
	assert_tiers_as_named(topo, 0);
}

static void two_tiers_outlast_the_loss_of_any_uplinks(void **state)
{
	assert_tiers_outlast("leaf-spine:leaves=2,spines=2,hosts=1", 4, 4);
	assert_tiers_outlast("leaf-spine:leaves=2,spines=2,hosts=4,uplinks=2", 8, 8);
	assert_tiers_outlast("leaf-spine:leaves=2,spines=4,hosts=2", 8, 8);
	assert_tiers_outlast("leaf-spine:leaves=4,spines=3,hosts=2", 12, 12);
}

static void small_and_empty_leaves_outlast_the_loss_of_an_uplink(void **state)
{
	assert_tiers_outlast("ibemu: 1\nfrom: leaf-spine:leaves=2\nremove: ['h[1-3]']\n", 4, 1);
	assert_tiers_outlast("ibemu: 1\nfrom: leaf-spine:leaves=3\nremove: ['h[2-7]']\n", 6, 1);
	assert_tiers_outlast("ibemu: 1\nfrom: leaf-spine:leaves=3\nremove: ['h[1-4]']\n", 6, 1);
}

static void three_tiers_outlast_the_loss_of_any_two_cables(void **state)
{
	assert_tiers_outlast("fat-tree:k=4", 32, 2);
}

static void an_only_core_with_a_few_hosts_stays_a_core(void **state)
{
	assert_tiers_outlast("ibemu: 1\n"
			     "switches: {'leaf[1-2]': , 'spine[1-2]': , core1: }\n"
			     "hosts: {'h[1-5]': }\n"
			     "links: ['h[1-2] -- leaf1', 'h[3-4] -- leaf2', h5 -- core1,\n"
			     "  leaf1 -- spine1, leaf2 -- spine2, 'spine[1-2] -- core1']\n",
			     4, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_leaves_and_two_spines_are_two_tiers_without_an_uplink),
		cmocka_unit_test(two_tiers_outlast_the_loss_of_any_uplinks),
		cmocka_unit_test(small_and_empty_leaves_outlast_the_loss_of_an_uplink),
		cmocka_unit_test(three_tiers_outlast_the_loss_of_any_two_cables),
		cmocka_unit_test(an_only_core_with_a_few_hosts_stays_a_core),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
