#include "control/routing/routed.h"
#include "control/routing/verify.h"
#include "tests/unit/topo_tangle.h"
#include "topo/check/check.h"
#include "topo/check/flow.h"

#define FROM(spec) "ibemu: 1\nfrom: " spec "\n"

static struct topo_check *check_of(const char *source, const struct check_model *model)
{
	g_autoptr(topo_t) topo = load(source);

	return topo_check_new(topo, model);
}

static void assert_findings(const GPtrArray *findings, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < findings->len; i++)
		g_string_append_printf(text, "%s%s", i ? "\n" : "", (char *)findings->pdata[i]);
	assert_string_equal(text->str, expected);
}

static void bandwidth_and_hops_are_those_of_the_textbook(void **state)
{
	static const struct {
		const char *spec;
		double oversubscription;
		unsigned bisection_gbps, max_hops;
	} designs[] = {
		{ "fat-tree:k=6", 1, 27 * 400, 5 },
		{ "fat-tree:uplink-speed=HDR", 2, 8 * 200, 5 },
		{ "leaf-spine", 2, 4 * 400, 3 },
		{ "three-tier", 4, 2 * 400, 5 },
		{ "three-tier:access=8,aggregation=4,hosts=12,oversubscription=3", 3, 16 * 400, 5 },
		{ "three-tier:uplink-speed=HDR", 4, 4 * 200, 5 },
		{ "ring:switches=20", 5, 2 * 400, 11 },
		{ "single:hosts=5", 1, 2 * 400, 1 },
		{ "chain", 1, 400, 5 },
		{ "ibemu: 1\nhosts: {a: , b: }\nlinks: [a -- b]\n", 1, 400, 0 },
		/* Ratios multiply: 2:1 at the leaves, and 2:1 again above them. */
		{ FROM("fat-tree:uplink-speed=HDR") "remove: [core1, core3]\n", 4, 4 * 200, 5 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
		g_autoptr(topo_check) check = check_of(designs[i].spec, NULL);

		assert_float_equal(check->oversubscription, designs[i].oversubscription, 1e-6);
		assert_int_equal(check->bisection_mbps, designs[i].bisection_gbps * 1000);
		assert_int_equal(topo_check_max_hops(check), designs[i].max_hops);
		assert_findings(check->problems, "");
	}
}

static void a_lost_or_slow_cable_is_named(void **state)
{
	g_autoptr(topo_check) check =
		check_of(FROM("leaf-spine:spines=3") "remove: [leaf1:5, leaf2:5, leaf3:1]\n"
						     "links:\n"
						     "  - {link: leaf2:5 -- spine1:2, width: 2X}\n"
						     "  - {link: h9 -- leaf3:1, mtu: 2048}\n",
			 NULL);

	assert_findings(
		check->warnings,
		"1 leaf switch has fewer uplinks than the usual 3: leaf1 has 2\n"
		"1 leaf-spine cable is slower than the usual 4X NDR: leaf2:5 -- spine1:2 at 2X NDR\n"
		"1 cable has an MTU below the others' 4096, and would drop their largest packets: h9/ib0:1 -- leaf3:1");
	assert_float_equal(check->oversubscription, 2, 1e-6);
}

static void hosts_that_no_subnet_joins_are_a_problem(void **state)
{
	g_autoptr(topo_check) split =
		check_of(FROM("leaf-spine") "remove: ['leaf1:[5-6]']\n", NULL);
	g_autoptr(topo_check) planes =
		check_of(FROM("leaf-spine:leaves=2,rails=2") "remove: ['spine[1-2]']\n", NULL);

	assert_findings(
		split->problems,
		"4 of the 16 hosts have no path to the largest subnet: h1, h2, h3 and 1 more");
	assert_findings(planes->problems, "");
	assert_int_equal(planes->bisection_mbps, 2 * 2 * 400000);
}

static void a_narrow_cable_takes_half_a_port_of_the_model(void **state)
{
	struct check_model model = { .ports = 40, .link = { TOPO_HDR, 4 } };
	g_autoptr(topo_check) full = check_of("single:hosts=80,speed=HDR,width=2X", &model);
	g_autoptr(topo_check) over = check_of("single:hosts=81,speed=HDR,width=2X", &model);

	assert_true(full->fits);
	assert_findings(
		over->problems,
		"1 leaf switch does not fit the model: sw1 needs 41 ports of 200 Gb/s (40.5 down), but has 40");
}

/* The engine and the verifier are the judges of what routing leaves idle. */
static void assert_unused_cables_carry_nothing(const char *source, unsigned idle, unsigned spare)
{
	g_autoptr(topo_t) topo = load(source);
	g_autoptr(topo_check) check = topo_check_new(topo, NULL);
	g_autoptr(routed_topo) routed = routed_new(topo, ROUTE_FTREE, NULL);
	const struct route_graph *graph = routed->subnets[0].graph;
	g_autoptr(route_report) report = route_verify(graph, routed->subnets[0].plan->tables);

	assert_int_equal(check->idle_cables->len, idle);
	assert_int_equal(check->spare_cables->len, spare);
	g_array_append_vals(check->idle_cables, check->spare_cables->data, spare);
	for (unsigned i = 0; i < 2 * (idle + spare); i++) {
		uint32_t cable = g_array_index(check->idle_cables, uint32_t, i / 2);
		struct topo_end end = topo->cables[cable].ends[i % 2];

		assert_int_equal(
			report->paths[route_port_id(graph, routed->switches[end.node], end.port)],
			0);
	}
}

static void idle_and_spare_cables_carry_no_path(void **state)
{
	assert_unused_cables_carry_nothing("h100-10k:mini", 2, 0);
	assert_unused_cables_carry_nothing("ring:switches=6", 0, 0);
	assert_unused_cables_carry_nothing("three-tier:aggregation=1", 0, 4);
	assert_unused_cables_carry_nothing(FROM("leaf-spine") "remove: ['h[1-4]']\n"
							      "links: [leaf1 -- leaf1]\n",
					   1, 2);
}

/* Labels each switch with the lowest that it is joined to without the given switch or cable. */
static void label_parts(const struct topo *topo, struct check_weak_point without, uint32_t *parts)
{
	for (uint32_t sw = 0; sw < TANGLE_SWITCHES; sw++)
		parts[sw] = sw;
	for (uint32_t i = 0; i < TANGLE_SWITCHES * topo->cable_count; i++) {
		const struct topo_end *ends = topo->cables[i % topo->cable_count].ends;
		uint32_t a = ends[0].node, b = ends[1].node;

		if (a < TANGLE_SWITCHES && i % topo->cable_count != without.cable &&
		    a != without.node && b != without.node)
			parts[a] = parts[b] = MIN(parts[a], parts[b]);
	}
}

static uint32_t count_cut_off(const struct topo *topo, struct check_weak_point point)
{
	uint32_t sw = point.node != TOPO_NONE ? point.node : topo->cables[point.cable].ends[1].node;
	uint32_t parts[TANGLE_SWITCHES], sizes[TANGLE_SWITCHES] = { 0 };
	uint32_t own = 0, others = 0, largest = 0;

	label_parts(topo, point, parts);
	for (uint32_t i = 0; i < TANGLE_HOSTS; i++) {
		struct topo_end at = topo->cables[i].ends[1];

		if (topo_port_at(topo, at)->subnet != topo->nodes[sw].ports[0].subnet)
			continue;
		own += at.node == point.node;
		others += at.node != point.node;
		sizes[parts[at.node]] += at.node != point.node;
		largest = MAX(largest, sizes[parts[at.node]]);
	}
	return others || own < 2 ? others - largest : own;
}

static void single_points_of_failure_are_those_that_removal_finds(void **state)
{
	unsigned total = 0;

	for (uint64_t seed = 1; seed <= 300; seed++) {
		g_autoptr(topo_t) topo = tangle_new(seed, 0);
		g_autoptr(topo_check) check = topo_check_new(topo, NULL);
		const struct check_weak_point *points = (const void *)check->weak_points->data;
		unsigned expected = 0;

		for (uint32_t i = 0; i < TANGLE_SWITCHES; i++)
			expected += count_cut_off(topo,
						  (struct check_weak_point){ i, TOPO_NONE, 0 }) > 0;
		for (uint32_t i = TANGLE_HOSTS; i < topo->cable_count; i++)
			expected += count_cut_off(topo,
						  (struct check_weak_point){ TOPO_NONE, i, 0 }) > 0;
		assert_int_equal(check->weak_points->len, expected);
		for (unsigned i = 0; i < expected; i++)
			assert_int_equal(points[i].host_ports, count_cut_off(topo, points[i]));
		total += expected;
	}
	assert_true(total > 300);
}

/* `side` has a bit for each switch that is with the senders. */
static uint64_t cut_mbps(const struct topo *topo, const int64_t *supply, unsigned side)
{
	uint64_t mbps = 0;

	for (unsigned sw = 0; sw < TANGLE_SWITCHES; sw++)
		mbps += MAX(0, side >> sw & 1 ? -supply[sw] : supply[sw]);
	for (uint32_t i = TANGLE_HOSTS; i < topo->cable_count; i++)
		if ((side >> topo->cables[i].ends[0].node ^ side >> topo->cables[i].ends[1].node) &
		    1)
			mbps += topo_link_data_mbps(&topo->cables[i].link);
	return mbps;
}

static void the_greatest_flow_equals_the_least_cut(void **state)
{
	for (uint64_t seed = 1; seed <= 300; seed++) {
		g_autoptr(topo_t) topo = tangle_new(seed, 0);
		g_autoptr(topo_graph) graph = topo_graph_of(topo);
		int64_t supply[TANGLE_SWITCHES + TANGLE_HOSTS] = { 0 };
		struct rng rng = { ~seed };
		uint64_t least = UINT64_MAX;

		for (unsigned sw = 0; sw < TANGLE_SWITCHES; sw++)
			supply[sw] = (int64_t)rng_below(&rng, 3000000) - 1500000;
		for (unsigned side = 0; side < 1u << TANGLE_SWITCHES; side++)
			least = MIN(least, cut_mbps(topo, supply, side));
		assert_int_equal(flow_maximum_mbps(topo, graph, supply), least);
	}
}

static void the_longest_chain_needs_no_deep_stack(void **state)
{
	g_autoptr(topo_check) check = check_of("chain:switches=49149", NULL);

	assert_int_equal(topo_check_max_hops(check), 49149);
	assert_int_equal(check->weak_points->len, 49147 + 49148);
	assert_int_equal(check->bisection_mbps, 400000);
}

/* Three leaves have an NDR and an EDR uplink, and leaf1 only the first. */
static void a_cable_that_stays_down_adds_no_bandwidth_and_no_path(void **state)
{
	g_autoptr(topo_check) tree =
		check_of("ibemu: 1\nswitches:\n  leaf1: {speeds: NDR}\n  leaf[2-4]:\n  spine1:\n"
			 "  spine2: {speeds: EDR}\nhosts:\n  h[1-8]:\nlinks:\n"
			 "  - h[1-8] -- leaf[1-4]:[1-2]\n  - mesh: leaf[1-4] -- spine[1-2]\n",
			 NULL);
	g_autoptr(topo_check) pair = check_of(
		"ibemu: 1\nhosts: {h1: {speeds: NDR}, h2: {speeds: EDR}}\nlinks: [h1 -- h2]\n",
		NULL);
	const uint64_t up_mbps = 4 * 400000 + 3 * 100000;

	assert_int_equal(tree->down_cables->len, 1);
	assert_int_equal(tree->by_tier[0].up_mbps, up_mbps);
	assert_int_equal(g_array_index(tree->layers, struct check_layer, 1).mbps, up_mbps);
	assert_true(tree->by_tier[0].oversubscription == 2);
	assert_int_equal(pair->bisection_mbps, 0);
	assert_int_equal(pair->hops->len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bandwidth_and_hops_are_those_of_the_textbook),
		cmocka_unit_test(a_lost_or_slow_cable_is_named),
		cmocka_unit_test(hosts_that_no_subnet_joins_are_a_problem),
		cmocka_unit_test(a_narrow_cable_takes_half_a_port_of_the_model),
		cmocka_unit_test(idle_and_spare_cables_carry_no_path),
		cmocka_unit_test(single_points_of_failure_are_those_that_removal_finds),
		cmocka_unit_test(the_greatest_flow_equals_the_least_cut),
		cmocka_unit_test(the_longest_chain_needs_no_deep_stack),
		cmocka_unit_test(a_cable_that_stays_down_adds_no_bandwidth_and_no_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
