/* `why` on planted causes, in virtual time. */
#include "control/api/channel.h"
#include "control/debug/why.h"
#include "dataplane/link/fault.h"
#include "dataplane/switch/switch.h"
#include "tests/fabric/load.h"

#define WARM_UP_PS (150 * PS_PER_US)
#define WATCH_PS (60 * PS_PER_US)
#define MEMORY_PS PS_PER_MS

static struct snapshot *take_snapshot(struct lab *lab, bool is_paced)
{
	struct snapshot *snapshot = snapshot_new(lab->topo);

	snapshot->is_paced = is_paced;
	for (uint32_t index = 0; index < lab->topo->node_count; index++) {
		struct node *node = lab->fabric.nodes[index];

		vitals_add_node(&snapshot->vitals, node, index);
		if (node->type == NODE_SWITCH)
			snapshot->tables[index] =
				g_bytes_new(switch_of(node)->lft, switch_of(node)->lft_size);
	}
	snapshot_finish(snapshot);
	return snapshot;
}

/* The findings. */
static json_t *ask_as(struct lab *lab, bool is_paced)
{
	lab_run(lab, WARM_UP_PS);

	struct snapshot *before = take_snapshot(lab, is_paced);

	lab_run(lab, WATCH_PS);

	struct snapshot *after = take_snapshot(lab, is_paced);
	g_autoptr(json_t) report = why_diagnose(before, after, MEMORY_PS);

	snapshot_free(before);
	snapshot_free(after);
	return json_incref(json_object_get(report, "findings"));
}

static void assert_findings(const json_t *findings, size_t count)
{
	if (json_array_size(findings) != count)
		fail_msg("not %zu findings: %s", count, json_dumps(findings, JSON_INDENT(1)));
}

static void assert_healthy(struct lab *lab)
{
	g_autoptr(json_t) findings = ask_as(lab, true);

	assert_findings(findings, 0);
}

static const char *text_at(const json_t *finding, const char *key)
{
	return json_string_value(json_object_get(finding, key));
}

static void assert_only(struct lab *lab, const char *kind, const char *text)
{
	g_autoptr(json_t) findings = ask_as(lab, true);

	assert_findings(findings, 1);
	assert_string_equal(text_at(json_array_get(findings, 0), "kind"), kind);
	if (!g_pattern_match_simple(text, text_at(json_array_get(findings, 0), "text")))
		fail_msg("%s", text_at(json_array_get(findings, 0), "text"));
}

static struct lab *managed(const char *spec, enum route_engine engine)
{
	struct lab *lab = lab_create(spec);

	lab_manage(lab, &(struct sm_options){ .engine = engine });
	lab_settle(lab);
	return lab;
}

static void flow(struct lab *lab, unsigned from, unsigned to, unsigned sl)
{
	load_flow(lab, lab->topo->hosts[from - 1].name, lab->topo->hosts[to - 1].name, 4096, sl, 0);
}

static void an_incast_has_its_root_at_the_last_hop(void **state)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	for (unsigned host = 1; host < 16; host++)
		flow(lab, host, 16, 0);
	assert_only(
		lab, "congestion",
		"leaf8:2, the port to h16, is the root of a congestion tree: h1, h2, h3 and 12 "
		"more send through it at once, which stalls 27 ports before it; no other flow*");

	g_autoptr(json_t) unpaced = ask_as(lab, false);

	assert_findings(unpaced, 1);
	lab_destroy(lab);
}

/* h2 sends to h12, whose path starts as that of h1 to h16 does. */
static struct lab *incast_with_bystander(unsigned sl)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	for (unsigned host = 1; host < 16; host += 2)
		flow(lab, host, 16, 0);
	flow(lab, 2, 12, sl);
	return lab;
}

static void a_flow_that_shares_a_branch_is_a_victim(void **state)
{
	struct lab *lab = incast_with_bystander(0);

	assert_only(lab, "congestion", "leaf8:2, * its victim, *, is h2 > h12.");
	lab_destroy(lab);
}

static void a_flow_on_another_vl_is_no_victim(void **state)
{
	struct lab *lab = incast_with_bystander(1);

	assert_only(lab, "congestion", "leaf8:2, *; no other flow is caught in it.");
	lab_destroy(lab);
}

static void an_oversubscribed_uplink_is_a_root(void **state)
{
	struct lab *lab = managed("leaf-spine:leaves=2,spines=1,hosts=4", ROUTE_FTREE);

	for (unsigned host = 1; host <= 4; host++)
		flow(lab, host, host + 4, 0);
	assert_only(lab, "congestion", "leaf1:5, the port to spine1, *: h1, h2, h3 and h4 send*");
	lab_destroy(lab);
}

static void an_incast_from_one_leaf_has_its_root_where_the_flows_meet(void **state)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	flow(lab, 1, 16, 0);
	flow(lab, 2, 16, 0);
	assert_only(lab, "congestion", "leaf1:4, the port to spine2, *: h1 and h2 send*");
	lab_destroy(lab);
}

static void permutations_at_full_rate_are_healthy(void **state)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);
		struct rng rng = { seed };
		unsigned targets[16];

		for (unsigned i = 0; i < 16; i++) {
			unsigned other = i ? rng_below(&rng, i) : 0;

			targets[i] = i ? targets[other] : 0;
			targets[other] = i;
		}
		for (unsigned i = 0; i < 16; i++)
			flow(lab, i + 1, targets[i] + 1, 0);
		assert_healthy(lab);
		lab_destroy(lab);
	}
}

static void all_to_all_is_healthy(void **state)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	for (unsigned from = 0; from < 16; from++)
		for (unsigned step = 1; step < 16; step++)
			flow(lab, from + 1, (from + step) % 16 + 1, 0);
	assert_healthy(lab);
	lab_destroy(lab);
}

static struct lab *loaded_ring(enum route_engine engine)
{
	struct lab *lab = managed("ring:switches=5", engine);

	for (unsigned host = 0; host < 5; host++)
		flow(lab, host + 1, (host + 2) % 5 + 1, 0);
	return lab;
}

static void a_deadlock_is_named_by_its_cycle(void **state)
{
	struct lab *lab = loaded_ring(ROUTE_MINHOP);

	assert_only(
		lab, "deadlock",
		"VL 0 is in a deadlock: * sw1:? -> sw2:? -> sw3:? -> sw4:? -> sw5:? -> sw1:?, *");
	lab_destroy(lab);
	lab = loaded_ring(ROUTE_UPDN);
	assert_healthy(lab);
	lab_destroy(lab);
}

static void a_receiver_that_hangs_is_no_deadlock(void **state)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	port_withhold_credit(lab_port(lab, "h16"), 1);
	flow(lab, 1, 16, 0);
	flow(lab, 5, 16, 0);
	assert_only(lab, "stall", "h16/ib0:1 has stopped granting credit on VL 0, so leaf8:2 *");
	lab_destroy(lab);
}

static void a_partition_mismatch_is_named_and_then_forgotten(void **state)
{
	struct lab *lab = managed("single:hosts=2", ROUTE_MINHOP);

	lab_port(lab, "h1")->settings.pkeys[0] = 0x8010;
	load_flow(lab, "h1", "h2", 64, 0, 3);
	assert_only(
		lab, "partition",
		"A partition mismatch: * has dropped 3 packets, * from h1 to h2, * P_Key 0x8010.");
	lab_run(lab, MEMORY_PS);
	assert_healthy(lab);
	lab_destroy(lab);
}

static void set_route(struct lab *lab, const char *sw, const char *host, uint8_t port)
{
	*switch_lft_entries(switch_of(lab_port(lab, sw)->node), lab_port(lab, host)->settings.lid,
			    1) = port;
}

static void a_missing_route_is_found_with_or_without_traffic(void **state)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	set_route(lab, "core4", "h16", LFT_NO_PORT);
	assert_only(lab, "missing-route", "A route to h16 * table of core4 has no entry for it;*");
	load_flow(lab, "h1", "h16", 64, 0, 3);
	assert_only(lab, "missing-route", "A route to h16 * table of core4 has no entry for it;*");
	set_route(lab, "core4", "h16", 4);
	assert_healthy(lab);
	set_route(lab, "leaf8", "h16", 1);
	assert_only(lab, "missing-route", "* leaf8 sends it to port 1, which leads elsewhere;*");
	lab_destroy(lab);
}

static void a_corrupting_cable_is_blamed_and_not_the_receiver(void **state)
{
	struct lab *lab = managed("fat-tree:k=4", ROUTE_FTREE);

	fault_add(lab_port(lab, "spine2:4"),
		  &(struct fault){ .id = 1, .action = FAULT_CORRUPT, .share = 1 });
	assert_healthy(lab);
	load_flow(lab, "h1", "h16", 64, 0, 7);
	assert_only(lab, "link-errors",
		    "The link between spine2:4 and core4:1 has errors: * 7 packets*");
	assert_int_equal(lab_drops(lab, DROP_BAD_ICRC), 7);
	lab_destroy(lab);
}

static void a_subnet_without_a_manager_has_that_one_finding(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");

	assert_only(lab, "no-manager", "No subnet manager is on the subnet of h1, *");
	lab_destroy(lab);
}

static struct lab *ethernet(const char *spec, const char *settings)
{
	g_autofree char *text = g_strdup_printf(
		"ibemu: 1\nlink-layer: ethernet\nfrom: %s\nethernet: {%s}\n", spec, settings);

	return lab_create_from_text(text);
}

static void an_incast_on_ethernet_is_followed_through_its_queues(void **state)
{
	struct lab *lab = ethernet("fat-tree:k=4", "pfc-threshold: 128K");

	for (unsigned host = 1; host < 16; host++)
		flow(lab, host, 16, 0);
	assert_only(lab, "congestion",
		    "leaf8:2, the port to h16, is the root *: h1, h2, h3 and 12 more *");
	lab_destroy(lab);
}

static void a_pause_has_victims(void **state)
{
	struct lab *lab = ethernet("leaf-spine:leaves=2,spines=1,hosts=6", "pfc-threshold: 128K");

	flow(lab, 1, 12, 0);
	for (unsigned host = 8; host < 12; host++)
		flow(lab, host, 12, 0);
	flow(lab, 2, 7, 0);
	assert_only(lab, "congestion", "leaf2:6, * its victim, *, is h2 > h7.");
	lab_destroy(lab);
}

static void all_to_all_on_ethernet_is_healthy(void **state)
{
	struct lab *lab = ethernet("fat-tree:k=4", "pfc-threshold: 128K");

	for (unsigned from = 0; from < 16; from++)
		for (unsigned step = 1; step < 16; step++)
			flow(lab, from + 1, (from + step) % 16 + 1, 0);
	assert_healthy(lab);
	lab_destroy(lab);
}

static void ethernet_is_told_in_its_own_words(void **state)
{
	struct lab *lab = ethernet("ring:switches=5", "pfc-threshold: 128K");

	for (unsigned host = 0; host < 5; host++)
		flow(lab, host + 1, (host + 2) % 5 + 1, 0);
	assert_only(lab, "deadlock", "Priority 0 * loop of pauses sw1:? -> *; see `ibemu routes`.");
	lab_destroy(lab);

	lab = ethernet("single:hosts=2", "pfc-threshold: 128K");
	port_withhold_credit(lab_port(lab, "h2"), 1);
	flow(lab, 1, 2, 0);
	assert_only(lab, "stall", "h2/ib0:1 keeps pausing priority 0, so sw1:2 *");
	lab_destroy(lab);

	lab = ethernet("single:hosts=3", "pfc: off");
	flow(lab, 1, 3, 0);
	flow(lab, 2, 3, 0);
	assert_only(lab, "discards", "sw1:3 has dropped * from h? to h3, *");
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_incast_has_its_root_at_the_last_hop),
		cmocka_unit_test(a_flow_that_shares_a_branch_is_a_victim),
		cmocka_unit_test(a_flow_on_another_vl_is_no_victim),
		cmocka_unit_test(an_oversubscribed_uplink_is_a_root),
		cmocka_unit_test(an_incast_from_one_leaf_has_its_root_where_the_flows_meet),
		cmocka_unit_test(permutations_at_full_rate_are_healthy),
		cmocka_unit_test(all_to_all_is_healthy),
		cmocka_unit_test(a_deadlock_is_named_by_its_cycle),
		cmocka_unit_test(a_receiver_that_hangs_is_no_deadlock),
		cmocka_unit_test(a_partition_mismatch_is_named_and_then_forgotten),
		cmocka_unit_test(a_missing_route_is_found_with_or_without_traffic),
		cmocka_unit_test(a_corrupting_cable_is_blamed_and_not_the_receiver),
		cmocka_unit_test(a_subnet_without_a_manager_has_that_one_finding),
		cmocka_unit_test(an_incast_on_ethernet_is_followed_through_its_queues),
		cmocka_unit_test(a_pause_has_victims),
		cmocka_unit_test(all_to_all_on_ethernet_is_healthy),
		cmocka_unit_test(ethernet_is_told_in_its_own_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
