#include "control/routing/routed.h"
#include "control/routing/verify.h"
#include "tests/unit/topo_check.h"
#include "topo/tiers.h"

static uint32_t index_of(const struct topo *topo, const char *name)
{
	return end_named(topo, name).node;
}

static unsigned cables_between(const struct topo *topo, const char *a, const char *b)
{
	struct topo_end end = { index_of(topo, a), 1 };
	unsigned count = 0;

	for (; end.port <= topo->nodes[end.node].port_count; end.port++)
		count += topo_peer(topo, end).node == index_of(topo, b);
	return count;
}

static void each_design_has_its_counts(void **state)
{
	static const struct {
		const char *spec;
		unsigned switches, hosts, cables, tiers, pods;
	} designs[] = {
		{ "three-tier", 8, 16, 24, 3, 2 },
		{ "three-tier:access=8,aggregation=4,hosts=8", 14, 64, 96, 3, 2 },
		{ "h200-2k", 96, 256, 4096, 2, 8 },
		{ "h200-2k:pods=1", 40, 32, 512, 2, 1 },
		{ "h200-2k:mini", 8, 8, 32, 2, 2 },
		{ "H200-2K:Mini:pods=4", 12, 16, 64, 2, 4 },
		{ "h100-10k", 896, 1250, 33168, 3, 5 },
		{ "h100-10k:pods=6", 1024, 1536, 3 * 12288 + 1792, 3, 6 },
		{ "h100-10k:mini", 28, 12, 74, 3, 3 },
		{ "h100-10k:pods=1,mini", 12, 4, 26, 3, 1 },
		{ "xdr-144", 24, 144, 2304, 2, 2 },
		{ "xdr-144:units=5", 40 + 24, 360, 5760, 2, 5 },
		{ "xdr-144:pods=18", 216, 1296, 20736, 2, 18 },
		{ "xdr-144:mini", 6, 8, 32, 2, 2 },
		{ "fat-tree", 20, 16, 48, 3, 4 },
		{ "leaf-spine:rails=2", 6, 8, 24, 2, 2 },
		{ "ring", 5, 5, 10, 1, 5 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
		g_autoptr(topo_t) topo = load(designs[i].spec);
		g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);

		assert_counts(topo, designs[i].switches, designs[i].hosts, designs[i].cables);
		assert_int_equal(tiers->tier_count, designs[i].tiers);
		assert_int_equal(tiers->pod_count, designs[i].pods);
		assert_null(topo->warnings[0]);
	}
}

static void h100_is_wired_in_blocks_planes_and_core_groups(void **state)
{
	g_autoptr(topo_t) topo = load("h100-10k");

	assert_cable(topo, "h1/ib7", "leaf8:1");
	assert_cable(topo, "h33/ib0", "leaf9:1");
	assert_cable(topo, "h1250/ib7", "leaf320:2");
	assert_int_equal(cables_between(topo, "leaf4", "spine32"), 1);
	assert_int_equal(cables_between(topo, "leaf5", "spine32"), 0);
	assert_int_equal(cables_between(topo, "leaf5", "spine33"), 1);
	for (unsigned core = 0; core < 256; core++) {
		g_autofree char *name = g_strdup_printf("core%u", core + 1);

		assert_int_equal(cables_between(topo, "spine290", name), core % 32 == 1 ? 4 : 0);
		assert_int_equal(cables_between(topo, "core34", name),
				 core % 32 == 1 && core != 33 ? 3 : 0);
	}
}

static void h100_carries_its_operating_checklist(void **state)
{
	g_autoptr(topo_t) topo = load("h100-10k:mini");
	const struct topo_policy *policy = &topo->sm.policy;
	const struct topo_partition *compute = topo_partition_by_name(policy, "compute");
	const struct topo_partition *storage = topo_partition_by_name(policy, "storage");

	assert_string_equal(topo->hosts[topo->sm.host].name, "h1");
	assert_int_equal(topo->sm.standbys->len, 1);
	assert_int_equal(g_array_index(topo->sm.standbys, struct topo_standby, 0).host, 4);
	assert_false(compute->has_ipoib);
	assert_string_equal(topo->hosts[11].interfaces[2].name, "ib0.8020");
	assert_int_equal(policy->qos->sl_to_vl[compute->broadcast.sl], policy->qos->high[0].vl);
	assert_int_equal(policy->qos->sl_to_vl[storage->broadcast.sl], policy->qos->low[0].vl);
	assert_int_not_equal(policy->qos->high[0].vl, policy->qos->low[0].vl);
}

static void assert_grows(const char *from, const char *to)
{
	g_autoptr(topo_t) small = load(from);
	g_autoptr(topo_t) large = load(to);

	for (uint32_t i = 0; i < small->node_count; i++) {
		const struct topo_node *node = node_named(large, small->nodes[i].name);

		assert_int_equal(node->guid, small->nodes[i].guid);
		assert_int_equal(node->port_count, small->nodes[i].port_count);
	}
	for (uint32_t i = 0; i < small->cable_count; i++)
		assert_cable(large, topo_port_name(small, small->cables[i].ends[0]).text,
			     topo_port_name(small, small->cables[i].ends[1]).text);
}

static void another_pod_keeps_every_name_guid_and_cable(void **state)
{
	assert_grows("h200-2k:mini", "h200-2k:mini,pods=3");
	assert_grows("h200-2k:mini,pods=3", "h200-2k:mini,pods=4");
	assert_grows("h200-2k:pods=7", "h200-2k");
	assert_grows("h100-10k:mini", "h100-10k:mini,pods=4");
}

static void presets_have_their_own_speeds_until_one_is_given(void **state)
{
	static const struct {
		const char *spec;
		enum topo_speed host, uplink;
	} cases[] = {
		{ "h200-2k:mini", TOPO_NDR, TOPO_XDR },
		{ "h200-2k:mini,speed=HDR", TOPO_HDR, TOPO_HDR },
		{ "h200-2k:mini,uplink-speed=400G", TOPO_NDR, TOPO_NDR },
		{ "xdr-144:mini", TOPO_XDR, TOPO_XDR },
		{ "xdr-144:mini,uplink-speed=NDR", TOPO_XDR, TOPO_NDR },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(topo_t) topo = load(cases[i].spec);

		assert_int_equal(link_at(topo, "h1").speed, cases[i].host);
		assert_int_equal(link_at(topo, "spine1:1").speed, cases[i].uplink);
	}
}

static void tiers_pods_and_rails_follow_from_the_cabling(void **state)
{
	g_autoptr(topo_t) topo = load("h100-10k");
	g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);

	for (uint32_t i = 0; i < topo->host_count; i++)
		assert_int_equal(tiers->host_pod[i], i / 256);
	for (uint32_t i = 0; i < 320; i++) {
		assert_int_equal(tiers->tier[index_of(topo, "leaf1") + i], 0);
		assert_int_equal(tiers->pod[index_of(topo, "leaf1") + i], i / 64);
		assert_int_equal(tiers->rail[index_of(topo, "leaf1") + i], i % 8);
		assert_int_equal(tiers->tier[index_of(topo, "spine1") + i], 1);
		assert_int_equal(tiers->pod[index_of(topo, "spine1") + i], i / 64);
		assert_int_equal(tiers->rail[index_of(topo, "spine1") + i], TOPO_NONE);
	}
	assert_int_equal(tiers->tier[index_of(topo, "core256")], 2);
	assert_int_equal(tiers->pod[index_of(topo, "core256")], TOPO_NONE);
	assert_int_equal(tiers->pod[index_of(topo, "h257/ib3")], 1);
	assert_int_equal(tiers->rail[index_of(topo, "h257/ib3")], 3);
}

static void an_empty_leaf_stays_a_leaf_and_its_pod_comes_last(void **state)
{
	g_autoptr(topo_t) topo = load("ibemu: 1\nfrom: leaf-spine\nremove: ['h[1-4]']\n");
	g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);

	assert_int_equal(tiers->tier_count, 2);
	assert_int_equal(tiers->tier[index_of(topo, "leaf1")], 0);
	assert_int_equal(tiers->pod[index_of(topo, "leaf1")], 3);
}

static void three_tier_says_when_it_cannot_give_the_ratio(void **state)
{
	g_autoptr(topo_t) topo = load("three-tier:hosts=6");

	assert_one_warning(topo, "each access switch has 2, which gives 3:1");
}

static void every_preset_is_routed_evenly_without_a_credit_loop(void **state)
{
	static const struct {
		const char *spec;
		unsigned longest_path, max_paths;
	} designs[] = {
		{ "h200-2k", 3, 2048 - 32 }, { "h200-2k:mini", 3, 16 - 4 },
		{ "xdr-144", 3, 1152 - 72 }, { "xdr-144:mini", 3, 16 - 4 },
		{ "h100-10k", 5, 10240 },    { "h100-10k:mini", 5, 24 - 2 },
		{ "three-tier", 5, 4 * 12 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
		g_autoptr(topo_t) topo = load(designs[i].spec);
		g_autoptr(routed_topo) routed = routed_new(topo, ROUTE_FTREE, NULL);
		const struct routed_subnet *subnet = &routed->subnets[0];
		g_autoptr(route_report) report = route_verify(subnet->graph, subnet->plan->tables);

		assert_int_equal(subnet->plan->engine, ROUTE_FTREE);
		assert_int_equal(report->end_ports.broken_count + report->switches.broken_count, 0);
		assert_int_equal(report->credit_loop->len + report->management_loop->len, 0);
		assert_int_equal(report->longest_path, designs[i].longest_path);
		assert_in_range(report->max_paths, 1, designs[i].max_paths);
	}
}

static void a_wrong_preset_is_told_the_way_out(void **state)
{
	static const struct refusal refusals[] = {
		{ "h100", "h100-10k" },
		{ "h200-2k:tiny", "'tiny' is neither mini nor key=value, such as pods=4" },
		{ "fat-tree:mini", "'mini' is not key=value" },
		{ "h100-10k:pods=9", "from 1 to 8" },
		{ "h100-10k:mini,pods=6", "from 1 to 5" },
		{ "xdr-144:units=19", "from 1 to 18" },
		{ "xdr-144:units=2,pods=2", "units is given twice" },
		{ "three-tier:aggregation=5", "use access=5" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_design_has_its_counts),
		cmocka_unit_test(h100_is_wired_in_blocks_planes_and_core_groups),
		cmocka_unit_test(h100_carries_its_operating_checklist),
		cmocka_unit_test(another_pod_keeps_every_name_guid_and_cable),
		cmocka_unit_test(presets_have_their_own_speeds_until_one_is_given),
		cmocka_unit_test(tiers_pods_and_rails_follow_from_the_cabling),
		cmocka_unit_test(an_empty_leaf_stays_a_leaf_and_its_pod_comes_last),
		cmocka_unit_test(three_tier_says_when_it_cannot_give_the_ratio),
		cmocka_unit_test(every_preset_is_routed_evenly_without_a_credit_loop),
		cmocka_unit_test(a_wrong_preset_is_told_the_way_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
