/* In-network reduction on a sound fabric, and on one that loses packets. */
#include <math.h>

#include "dataplane/link/fault.h"
#include "dataplane/reduce/reducer.h"
#include "dataplane/switch/switch.h"
#include "tests/fabric/reducers.h"
#include "tests/fabric/trial.h"

static double words_sent(const char *workload, const char *host, double *algbw_gbps)
{
	struct lab *lab = lab_create_managed("fat-tree:k=4");
	const struct port_counters *counters = &lab_port(lab, host)->counters;
	uint64_t before = counters->xmit_words;
	struct trial trial = trial_finish(
		lab, NULL,
		(struct workload_options){ .name = workload, .size = 2 << 20, .checks = true });
	uint64_t words = counters->xmit_words - before;

	*algbw_gbps = workload_algbw_gbps(trial.workload, trial.results->time_ps) * 1000 /
		      link_rate_mbps(lab_port(lab, host)->link.rate);
	assert_int_equal(trial.results->retries, 0);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
	return (double)words;
}

/* A ring of 16 sends 2 * 15/16 of the buffer, and a tree sends it once. */
static void a_host_sends_half_as_much_as_in_a_ring_and_nears_line_rate(void **state)
{
	double ring_share, tree_share;
	double ring = words_sent("ring-all-reduce", "h7", &ring_share);
	double tree = words_sent("in-network-all-reduce", "h7", &tree_share);

	assert_true(fabs(tree / ring - 16.0 / 30) < 0.01);
	assert_true(tree_share > 0.96);
	assert_true(tree_share > 1.8 * ring_share);
}

static void groups_that_share_leaves_take_different_cables(void **state)
{
	struct lab *lab = lab_create_managed("fat-tree:k=4");
	struct trial trial = trial_finish(
		lab, NULL,
		(struct workload_options){
			.name = "in-network-all-reduce", .size = 1 << 20, .groups = 4 });
	double line_gbps = link_rate_mbps(lab_port(lab, "h1")->link.rate) / 1000.0;

	assert_true(workload_algbw_gbps(trial.workload, trial.results->time_ps) > 0.93 * line_gbps);
	lab_destroy(lab);
}

static void add_faults(struct lab *lab, struct rng *rng, double share)
{
	for (uint32_t index = 0; index < lab->topo->node_count; index++)
		node_foreach_port(port, lab->fabric.nodes[index])
			fault_add(port,
				  &(struct fault){ .action = rng_below(rng, FAULT_DUPLICATE + 1),
						   .share = share,
						   .rng = { rng_next(rng) } });
}

/* A host may come up more than once. */
static struct team *random_team(struct lab *lab, struct rng *rng, const char *name)
{
	g_autoptr(GString) hosts = g_string_new(NULL);

	for (unsigned left = 1 + rng_below(rng, 7); left; left--)
		g_string_append_printf(
			hosts, "%s%s", hosts->len ? " " : "",
			lab->topo->hosts[rng_below(rng, lab->topo->host_count)].name);
	return team_open(lab, name, hosts->str);
}

static void start_any(struct team *team, struct rng *rng)
{
	static const unsigned limits[] = { 2, 1100, 20000, 200000 };
	enum reduce_type type = rng_below(rng, REDUCE_TYPES);
	enum reduce_operation operation = rng_below(rng, REDUCE_OPERATIONS);

	team_start(team, type, operation,
		   rng_below(rng, limits[rng_below(rng, G_N_ELEMENTS(limits))]));
}

static void results_are_exact_for_any_fabric_members_size_and_loss(void **state)
{
	static const char *const specs[] = { "single:hosts=5", "fat-tree:k=4", "ring:switches=5",
					     "leaf-spine:leaves=3,spines=2,hosts=3",
					     "chain:switches=6" };
	static const double losses[] = { 0, 0.002, 0.03, 0.1 };

	for (unsigned seed = 0; seed < 40; seed++) {
		struct rng rng = { seed };
		struct lab *lab = lab_create_managed(specs[seed % G_N_ELEMENTS(specs)]);

		add_faults(lab, &rng, losses[seed % G_N_ELEMENTS(losses)]);

		struct team *one = random_team(lab, &rng, "one");
		struct team *other = random_team(lab, &rng, "other");

		team_expect_failure(one, REDUCE_OK);
		team_expect_failure(other, REDUCE_OK);
		for (unsigned round = 0; round < 3; round++) {
			start_any(one, &rng);
			start_any(other, &rng);
			team_expect_exact(one);
			team_expect_exact(other);
		}
		lab_destroy(lab);
	}
}

static void chunks_fit_the_smallest_mtu(void **state)
{
	struct lab *lab = lab_create_from_text(
		"ibemu: 1\nswitches: {a: {ports: 2}}\nhosts:\n  h[1-2]: {}\n"
		"links:\n  - h1 -- a:1\n  - {link: \"h2 -- a:2\", speed: SDR, mtu: 256}\n");

	lab_manage(lab, NULL);

	struct team *team = team_join(lab, "narrow", "h1 h2");

	team_start(team, REDUCE_FLOAT64, REDUCE_MAX, 29000);
	team_expect_exact(team);
	assert_int_equal(team->members[0].member.counters.sent_packets, 1000);
	lab_destroy(lab);
}

/* 1e8 + 1 is 1e8 in a float, so each order of these gives its own sum. */
static void floats_are_added_in_one_order_whoever_comes_first(void **state)
{
	static const float values[] = { 1e8f, 1, -1e8f, 1 };
	struct lab *lab = lab_create_managed("single:hosts=4");
	struct team *team = team_join(lab, "floats", "h1 h2 h3 h4");

	for (unsigned first = 0; first < 4; first++) {
		team_fill(team, REDUCE_FLOAT32, REDUCE_SUM, 1);
		*(float *)team->expected = 1;
		for (unsigned turn = 0; turn < 4; turn++) {
			unsigned rank = (first + turn) % 4;

			*(float *)team->members[rank].buffer = values[rank];
			reduce_member_start(&team->members[rank].member, REDUCE_FLOAT32, REDUCE_SUM,
					    sizeof(float));
			lab_run(lab, PS_PER_US);
		}
		team_expect_exact(team);
	}
	lab_destroy(lab);
}

static void a_late_member_holds_the_others_to_a_window(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=3");
	struct team *team = team_join(lab, "late", "h1 h2 h3");
	const struct reducer *reducer = switch_of(lab->fabric.nodes[0])->reducer;

	team_fill(team, REDUCE_INT32, REDUCE_SUM, 1 << 19);
	for (unsigned rank = 0; rank < 2; rank++)
		reduce_member_start(&team->members[rank].member, REDUCE_INT32, REDUCE_SUM,
				    team->bytes);
	lab_run(lab, 50 * PS_PER_US);
	assert_int_equal(team->members[0].member.counters.sent_packets, REDUCE_WINDOW);
	lab_run(lab, 100 * PS_PER_MS);
	assert_int_equal(reducer_usage(reducer).buffers, REDUCE_WINDOW);
	reduce_member_start(&team->members[2].member, REDUCE_INT32, REDUCE_SUM, team->bytes);
	team_expect_exact(team);
	assert_in_range(reducer_usage(reducer).buffers, REDUCE_WINDOW, REDUCE_SLOTS);
	lab_destroy(lab);
}

static const struct driver_ops *real_ops;
static unsigned buffers_asked;

static uint8_t *take_grudgingly(struct node *node, unsigned vl, unsigned size)
{
	if (node->type == NODE_SWITCH && vl != IB_VL_MANAGEMENT && ++buffers_asked % 50 == 0)
		return NULL;
	return real_ops->buffer_take(node, vl, size);
}

static void a_switch_that_is_short_of_buffers_waits_and_loses_nothing(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=4");
	struct team *team = team_join(lab, "job", "h1 h2 h3 h4");
	struct driver *driver = &lab->fabric.world.driver;
	struct driver_ops ops = *(real_ops = driver->ops);

	ops.buffer_take = take_grudgingly;
	driver->ops = &ops;
	team_start(team, REDUCE_INT32, REDUCE_SUM, 400000);
	team_expect_exact(team);
	assert_true(buffers_asked > 1500);
	assert_int_equal(team->members[3].member.counters.repeated_packets, 0);
	lab_destroy(lab);
}

/* Unicast on these routes can deadlock, but no packet of a tree waits for another link. */
static void trees_all_round_a_ring_close_no_credit_loop(void **state)
{
	struct lab *lab = lab_create("ring:switches=5");
	struct team *teams[5];

	lab_manage(lab, &(struct sm_options){ .engine = ROUTE_MINHOP });
	for (unsigned i = 0; i < 5; i++) {
		g_autofree char *hosts = g_strdup_printf("h%u h%u", i + 1, (i + 2) % 5 + 1);

		teams[i] = team_join(lab, hosts, hosts);
	}
	for (unsigned i = 0; i < 5; i++)
		team_start(teams[i], REDUCE_INT64, REDUCE_SUM, 1 << 17);
	for (unsigned i = 0; i < 5; i++)
		team_expect_exact(teams[i]);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
}

static void a_full_switch_refuses_a_group_until_another_has_gone(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=2");
	struct team *last = NULL;

	for (unsigned i = 0; i < REDUCE_TREES; i++) {
		g_autofree char *name = g_strdup_printf("job %u", i);

		last = team_join(lab, name, "h2");
	}
	team_expect_failure(team_open(lab, "one more", "h1 h2"), REDUCE_NO_RESOURCES);
	team_leave(last, 0);
	lab_run(lab, PS_PER_MS);
	assert_int_equal(lab_reduction_trees(lab), REDUCE_TREES - 1);
	last = team_join(lab, "one more", "h1 h2");
	team_start(last, REDUCE_INT32, REDUCE_SUM, 5000);
	team_expect_exact(last);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_host_sends_half_as_much_as_in_a_ring_and_nears_line_rate),
		cmocka_unit_test(groups_that_share_leaves_take_different_cables),
		cmocka_unit_test(results_are_exact_for_any_fabric_members_size_and_loss),
		cmocka_unit_test(chunks_fit_the_smallest_mtu),
		cmocka_unit_test(floats_are_added_in_one_order_whoever_comes_first),
		cmocka_unit_test(a_late_member_holds_the_others_to_a_window),
		cmocka_unit_test(a_switch_that_is_short_of_buffers_waits_and_loses_nothing),
		cmocka_unit_test(trees_all_round_a_ring_close_no_credit_loop),
		cmocka_unit_test(a_full_switch_refuses_a_group_until_another_has_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
