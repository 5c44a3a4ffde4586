#include "control/routing/compare.h"
#include "control/routing/routed.h"
#include "tests/unit/topo_tangle.h"
#include "topo/diff.h"

#define FROM_TREE "ibemu: 1\nfrom: fat-tree\n"

/* Each difference as its kind and a port of the planned cable, or else the found. */
static void assert_diff(const char *plan, const char *found, bool ignore_ports,
			const char *expected)
{
	static const char *const names[] = { "missing", "extra",    "swapped",
					     "moved",	"degraded", "upgraded" };
	g_autoptr(topo_t) a = load(plan);
	g_autoptr(topo_t) b = load(found);
	g_autoptr(topo_match) match = topo_match_new(a, b);
	g_autoptr(GArray) differences = topo_diff_cables(match, ignore_ports);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < differences->len; i++) {
		struct topo_difference each = g_array_index(differences, struct topo_difference, i);
		const struct topo *topo = each.a == TOPO_NONE ? b : a;

		g_string_append_printf(
			text, "%s%s %s", i ? ", " : "", names[each.change],
			topo_port_name(topo, topo->cables[topo == a ? each.a : each.b].ends[0])
				.text);
	}
	assert_string_equal(text->str, expected);
}

static void each_kind_of_difference_is_told_apart(void **state)
{
	assert_diff("fat-tree", FROM_TREE, false, "");
	assert_diff("fat-tree",
		    FROM_TREE
		    "remove: [leaf1:3, leaf3:3, leaf5:1, leaf5:2, leaf6:3, leaf7:3, leaf8:3]\n"
		    "links:\n"
		    "  - leaf1:3 -- spine3:1\n"
		    "  - leaf3:3 -- spine1:1\n"
		    "  - h9 -- leaf5:2\n"
		    "  - h10 -- leaf5:1\n"
		    "  - {link: leaf7:3 -- spine7:1, width: 1X}\n"
		    "  - {link: leaf8:3 -- spine7:2, speed: XDR}\n",
		    false,
		    "missing leaf6:3, swapped h9/ib0:1, swapped h10/ib0:1, swapped leaf1:3, "
		    "swapped leaf3:3, degraded leaf7:3, upgraded leaf8:3");
	assert_diff(FROM_TREE "remove: [leaf6:3]\n", "fat-tree", false, "extra leaf6:3");
}

static void ports_can_be_ignored_but_nodes_cannot(void **state)
{
	const char *plan = "ibemu: 1\nswitches: {a: , b: }\nhosts: {h1: , h2: }\n"
			   "links: [h1 -- a:1, h2 -- a:2, a:3 -- b:3]\n";
	const char *found = "ibemu: 1\nswitches: {a: , b: }\nhosts: {h1: , h2: }\n"
			    "links: [h1 -- a:7, h2 -- b:2, b:9 -- a:8]\n";

	assert_diff(plan, found, false, "moved h1/ib0:1, moved h2/ib0:1, moved a:3");
	assert_diff(plan, found, true, "moved h2/ib0:1");
}

static void a_guid_outranks_a_name(void **state)
{
	assert_diff("ibemu: 1\nswitches: {s: }\nhosts: {a: {guid: 0x10}, b: {guid: 0x20}}\n"
		    "links: [a -- s:1, b -- s:2]\n",
		    "ibemu: 1\nswitches: {s: }\nhosts: {b: {guid: 0x10}, a: {guid: 0x20}}\n"
		    "links: [b -- s:1, a -- s:2]\n",
		    false, "");
}

/* As in a real dump: other GUIDs, a switch that was never named, and no uncabled adapter. */
static void a_lost_adapter_or_an_unnamed_switch_shifts_nothing(void **state)
{
	assert_diff("ibemu: 1\nswitches: {leaf: , spine: }\nhosts: {h1: {adapters: 3}, h2: }\n"
		    "links: ['h1/ib[0-2] -- leaf:[1-3]', h2 -- leaf:4, leaf:5 -- spine:1]\n",
		    "ibemu: 1\nswitches: {x: {guid: 0x10}, y: {guid: 0x20}}\n"
		    "hosts: {h1: {adapters: [{guid: 0x30}, {guid: 0x40}]}, h2: {guid: 0x50}}\n"
		    "links: ['h1/ib[0-1] -- x:[2-3]', h2 -- x:4, x:5 -- y:1]\n",
		    false, "missing h1/ib0:1");
}

static void a_plan_routes_like_its_copy_with_other_guids(void **state)
{
	g_autoptr(topo_t) a = load("leaf-spine:leaves=2,hosts=3");
	g_autoptr(topo_t) b = load(
		"ibemu: 1\nhosts: {'h[1-6]': }\nswitches:\n  leaf1: {guid: 0x40}\n  leaf2: {guid: 0x30}\n"
		"  spine1: {guid: 0x20}\n  spine2: {guid: 0x10}\n"
		"links: ['h[1-6] -- leaf[1-2]:[1-3]', mesh: 'leaf[1-2] -- spine[1-2]']\n");
	g_autoptr(topo_match) match = topo_match_new(a, b);
	g_autoptr(route_comparison) routes = route_compare(match, ROUTE_FTREE, ROUTE_FTREE, NULL);

	assert_int_equal(routes->lost + routes->gained + routes->moved, 0);
	assert_int_equal(routes->b.pairs, 30);
}

static void a_cable_that_stays_down_is_degraded_and_in_no_pair(void **state)
{
#define WITH_H4_AT(speed) \
	"ibemu: 1\nswitches: {sw: {speeds: NDR}}\nhosts: {'h[1-3]': , h4: {speeds: " speed "}}\n" \
	"links: ['h[1-4] -- sw']\n"
	g_autoptr(topo_t) up = load(WITH_H4_AT("NDR")), down = load(WITH_H4_AT("EDR"));
	g_autoptr(topo_match) same = topo_match_new(down, down), worse = topo_match_new(up, down);
	g_autoptr(route_comparison) kept = route_compare(same, ROUTE_FTREE, ROUTE_FTREE, NULL);
	g_autoptr(route_comparison) cut = route_compare(worse, ROUTE_FTREE, ROUTE_FTREE, NULL);

	assert_int_equal(kept->a.pairs, 3 * 2);
	assert_int_equal(kept->lost + kept->gained + kept->moved, 0);
	assert_int_equal(cut->lost, 4 * 3 - 3 * 2);
	assert_int_equal(cut->gained + cut->moved, 0);
	assert_diff(WITH_H4_AT("NDR"), WITH_H4_AT("EDR"), false, "degraded h4/ib0:1");
	assert_diff(WITH_H4_AT("EDR"), WITH_H4_AT("NDR"), false, "upgraded h4/ib0:1");
	assert_diff(WITH_H4_AT("EDR"), WITH_H4_AT("EDR"), false, "");
}

static void a_plan_with_other_guids_names_its_busiest_port_and_its_loop(void **state)
{
	g_autoptr(topo_t) a = load("ring");
	g_autoptr(topo_t) b = load(
		"ibemu: 1\nhosts: {'h[1-5]': }\nswitches: {sw1: {guid: 0x10}, sw2: {guid: 0x20}, sw3: {guid: 0x30},\n"
		"  sw4: {guid: 0x40}, sw5: {guid: 0x50}}\n"
		"links: ['h[1-5] -- sw[1-5]:1', 'sw[1-5]:2 -- sw[2-5,1]:3']\n");
	g_autoptr(topo_match) match = topo_match_new(a, b);
	g_autoptr(route_comparison) routes = route_compare(match, ROUTE_MINHOP, ROUTE_MINHOP, NULL);

	assert_string_equal(topo_port_name(a, routes->a.busiest).text, "sw1:2");
	assert_int_equal(routes->a.credit_loop->len, 5);
	for (unsigned i = 0; i < 5; i++)
		assert_true(
			topo_end_equal(g_array_index(routes->a.credit_loop, struct topo_end, i),
				       g_array_index(routes->b.credit_loop, struct topo_end, i)));
}

/* The switches, and the ports between them, from one host to another; NULL if there is no path. */
static char *path_text(const struct routed_topo *routed, uint32_t from, uint32_t to)
{
	const struct topo *topo = routed->topo;
	struct topo_end source = { TANGLE_SWITCHES + from, 1 },
			target = { TANGLE_SWITCHES + to, 1 };
	uint32_t subnet = topo_port_at(topo, source)->subnet;

	if (subnet == TOPO_NONE || subnet != topo_port_at(topo, target)->subnet)
		return NULL;

	GString *text = g_string_new(NULL);

	for (struct topo_end at = topo_peer(topo, source); at.node != target.node;) {
		g_string_append_printf(text, "%u:%u ", at.node, text->len ? at.port : 0);
		at.port = routed_port(routed, at.node, routed_lid(routed, target));
		at = topo_peer(topo, at);
	}
	return g_string_free(text, false);
}

static void lost_and_moved_paths_are_those_that_walking_each_finds(void **state)
{
	uint64_t all_lost = 0, all_moved = 0;

	for (uint64_t seed = 1; seed <= 100; seed++) {
		g_autoptr(topo_t) a = tangle_new(seed, seed % 2 ? 0 : 1000 + seed);
		g_autoptr(topo_t) b = tangle_new(seed, 2000 + seed);
		g_autoptr(topo_match) match = topo_match_new(a, b);
		g_autoptr(route_comparison) routes =
			route_compare(match, ROUTE_UPDN, ROUTE_UPDN, NULL);
		g_autoptr(routed_topo) routed_a = routed_new(a, ROUTE_UPDN, NULL);
		g_autoptr(routed_topo) routed_b = routed_new(b, ROUTE_UPDN, NULL);
		uint64_t lost = 0, gained = 0, moved = 0;

		for (uint32_t i = 0; i < TANGLE_HOSTS * TANGLE_HOSTS; i++) {
			uint32_t from = i / TANGLE_HOSTS, to = i % TANGLE_HOSTS;
			g_autofree char *before = from == to ? NULL : path_text(routed_a, from, to);
			g_autofree char *after = from == to ? NULL : path_text(routed_b, from, to);

			lost += before && !after;
			gained += after && !before;
			moved += before && after && !g_str_equal(before, after);
		}
		assert_int_equal(routes->lost, lost);
		assert_int_equal(routes->gained, gained);
		assert_int_equal(routes->moved, moved);
		all_lost += lost;
		all_moved += moved;
	}
	assert_true(all_lost > 100 && all_moved > 100);
}

static void tables_that_would_be_too_large_are_refused(void **state)
{
	g_autoptr(topo_t) topo = load("chain:switches=16400");
	g_autoptr(GError) error = NULL;

	assert_null(routed_new(topo, ROUTE_FTREE, &error));
	assert_contains(error->message, "more than 268435456 entries");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_difference_is_told_apart),
		cmocka_unit_test(ports_can_be_ignored_but_nodes_cannot),
		cmocka_unit_test(a_guid_outranks_a_name),
		cmocka_unit_test(a_lost_adapter_or_an_unnamed_switch_shifts_nothing),
		cmocka_unit_test(a_plan_routes_like_its_copy_with_other_guids),
		cmocka_unit_test(a_cable_that_stays_down_is_degraded_and_in_no_pair),
		cmocka_unit_test(a_plan_with_other_guids_names_its_busiest_port_and_its_loop),
		cmocka_unit_test(lost_and_moved_paths_are_those_that_walking_each_finds),
		cmocka_unit_test(tables_that_would_be_too_large_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
