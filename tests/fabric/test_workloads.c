/* Workloads in virtual time: their results are exact, and their times are as theory has them. */
#include <math.h>

#include "control/api/channel.h"
#include "control/workload/data.h"
#include "dataplane/adapter/adapter.h"
#include "dataplane/link/fault.h"
#include "tests/fabric/trial.h"

#define MIB (UINT64_C(1) << 20)

/* NDR carries a byte in 20 ps, and 4,096 bytes of payload take 26 more of headers and CRCs. */
static const double payload_byte_ps = 20.0 * (4096 + 26) / 4096;

static const char *const collectives[] = { "ring-all-reduce", "tree-all-reduce",
					   "halving-doubling-all-reduce", "all-gather" };

static void assert_near(double value, double expected, double tolerance)
{
	if (fabs(value / expected - 1) > tolerance)
		fail_msg("%g is not within %g%% of %g", value, 100 * tolerance, expected);
}

static struct trial check_on(struct lab *lab, unsigned hosts, struct workload_options options)
{
	g_autofree char *set = g_strdup_printf("h[1-%u]", hosts);

	options.checks = true;
	return trial_finish(lab, set, options);
}

/* Sizes run from fewer words than ranks to several packets for each. */
static struct workload_options random_options(struct rng *rng, const char *name)
{
	return (struct workload_options){
		.name = name,
		.size = UINT64_C(4) * (1 + rng_below(rng, 2u << rng_below(rng, 15))),
		.chunk = rng_below(rng, 2) || g_str_has_prefix(name, "in-network")
				 ? 0
				 : UINT64_C(4) * (200 + rng_below(rng, 3000)),
		.timeout = 6,
	};
}

static void collectives_are_exact_for_any_ranks_and_size(void **state)
{
	struct lab *lab = lab_create_managed("leaf-spine:leaves=6,spines=3,hosts=6");
	struct rng rng = { 1 };

	for (unsigned hosts = 2; hosts <= 36; hosts++)
		for (unsigned i = 0; i < 2 * G_N_ELEMENTS(collectives); i++)
			check_on(lab, hosts, random_options(&rng, collectives[i / 2]));
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
}

static void every_workload_is_exact_on_links_that_lose_corrupt_and_repeat(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=13");
	struct node *hub =
		lab->fabric.nodes[topo_peer(lab->topo, lab->topo->hosts[0].interfaces[0].end).node];
	struct rng rng = { 2 };
	uint64_t retries = 0;

	node_foreach_port(port, hub)
		for (enum fault_action action = 0; action <= FAULT_DUPLICATE; action++)
			fault_add(port, &(struct fault){ action, action, 0.01,
							 .rng = { rng_next(&rng) } });
	for (const char *const *name = workload_names; *name; name++)
		for (unsigned round = 0; round < 8 && !g_str_equal(*name, "flows"); round++) {
			unsigned hosts = 2 + rng_below(&rng, 12);

			retries +=
				check_on(lab, hosts, random_options(&rng, *name)).results->retries;
		}
	assert_true(retries > 100);
	lab_destroy(lab);
}

static void groups_run_side_by_side_and_are_exact(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=12");

	for (unsigned i = 0; i < G_N_ELEMENTS(collectives); i++) {
		struct workload_options options = { .name = collectives[i],
						    .size = 64 << 10,
						    .groups = 4 };
		ps_t four_ps = check_on(lab, 12, options).results->time_ps;

		options.groups = 0;
		assert_int_equal(check_on(lab, 3, options).results->time_ps, four_ps);
		options.group_size = 3;
		assert_int_equal(check_on(lab, 12, options).results->time_ps, four_ps);
	}
	lab_destroy(lab);
}

static void move_word(struct memory *memory, uint32_t *word, uint64_t address, bool writes)
{
	const struct iovec buffer = { word, sizeof(*word) };
	const struct iovec range = { (void *)(uintptr_t)address, sizeof(*word) };

	(writes ? memory->ops->write : memory->ops->read)(memory, &buffer, 1, &range, 1);
}

static void the_check_finds_a_word_that_is_missing_repeated_or_misplaced(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=2");
	const struct workload *sum =
		check_on(lab, 2, (struct workload_options){ .name = "all-reduce", .size = 4 })
			.workload;
	const struct workload *pair =
		check_on(lab, 2, (struct workload_options){ .name = "pair", .size = 4 }).workload;
	struct data data;
	uint64_t corrupt = 0;
	uint32_t word;

	move_word(data_init(&data, sum, 1, &corrupt, NULL), &word, 0, false);
	data_clear(&data);
	for (unsigned times = 0; times < 3; times++) {
		struct memory *memory = data_init(&data, sum, 0, &corrupt, NULL);

		corrupt = 0;
		for (unsigned i = 0; i < times; i++)
			move_word(memory, &word, DATA_ADDS, true);
		data_verify(&data, sum, 0);
		assert_int_equal(corrupt, times != 1);
	}

	struct memory *noise = data_init(&data, pair, 0, &corrupt, NULL);

	corrupt = 0;
	move_word(noise, &word, 4096, false);
	move_word(noise, &word, 4096, true);
	assert_int_equal(corrupt, 0);
	move_word(noise, &word, 8192, true);
	assert_int_equal(corrupt, 1);
	lab_destroy(lab);
}

static void checking_does_not_change_the_time(void **state)
{
	struct lab *lab = lab_create_managed("fat-tree:k=4");
	const struct workload_options options = { .name = "tree-all-reduce", .size = MIB / 4 };

	assert_int_equal(trial_finish(lab, NULL, options).results->time_ps,
			 check_on(lab, 16, options).results->time_ps);
	lab_destroy(lab);
}

/* Each rank sends 2 (n - 1) / n of its buffer, and pipelining hides the latency. */
static void a_large_ring_all_reduce_takes_the_time_of_its_bytes(void **state)
{
	struct lab *lab = lab_create_managed("fat-tree:k=4");

	for (unsigned n = 2; n <= 16; n += 7) {
		g_autofree char *set = g_strdup_printf("h[1-%u]", n);
		const struct workload_options options = { .name = "ring-all-reduce",
							  .size = 4 * MIB };
		struct trial trial = trial_finish(lab, set, options);
		ps_t time_ps = trial.results->time_ps;
		double bytes = 2.0 * (n - 1) / n * 4 * MIB;

		assert_near((double)time_ps, bytes * payload_byte_ps, 0.02);
		assert_near((double)trial.results->sent_bytes[n - 1], bytes, 1e-5);
		assert_near(workload_busbw_gbps(trial.workload, time_ps), 8000 / payload_byte_ps,
			    0.02);
	}
	lab_destroy(lab);
}

/* With one chunk to a share, each of 2 (n - 1) steps crosses two cables and a switch. */
static void a_small_ring_all_reduce_pays_the_latency_at_every_step(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=8");
	const struct workload_options options = { .name = "ring-all-reduce",
						  .size = 8 * 32768UL,
						  .chunk = 32768 };
	double step_ps = 2 * 10000 + 100000 + 32768 * payload_byte_ps;

	assert_near((double)trial_finish(lab, NULL, options).results->time_ps, 14 * step_ps, 0.02);
	lab_destroy(lab);
}

static void trees_and_halving_beat_a_ring_when_buffers_are_small(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=64");
	double step_ps = 2 * 10000 + 100000, time_ps[3];

	for (unsigned i = 0; i < 3; i++)
		time_ps[i] = (double)trial_finish(lab, NULL,
						  (struct workload_options){ .name = collectives[i],
									     .size = 256 })
				     .results->time_ps;
	assert_near(time_ps[0], 2 * 63 * step_ps, 0.1);
	assert_near(time_ps[1], 2 * 6 * step_ps, 0.1);
	assert_near(time_ps[2], 2 * 6 * step_ps, 0.1);
	lab_destroy(lab);
}

static void flows_of_a_file_start_at_their_times(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=3");
	const struct workload_options options = { .name = "flows",
						  .flows_text = "h1 h3 1M 100us\nh1 h2 2M" };
	const struct workload_results *results = check_on(lab, 3, options).results;

	assert_int_equal(results->flows[0].started_ps, 0);
	assert_int_equal(results->flows[1].started_ps, 100 * PS_PER_US);
	assert_int_equal(results->time_ps, results->flows[1].ended_ps);
	assert_near(results_flow_gbps(&results->flows[1]), 8000 / payload_byte_ps, 0.01);
	assert_int_equal(results->sent_bytes[0], 3 * MIB);
	assert_int_equal(results->latencies.count, 2);
	assert_near((double)results->latencies.max_ps, 2 * MIB * payload_byte_ps, 0.01);
	lab_destroy(lab);
}

static void queue_pairs_last_only_while_their_flows_do(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=2");
	g_autoptr(GString) text = g_string_new(NULL);
	const GPtrArray *slots = adapter_of(lab_port(lab, "h2")->node)->qps;

	for (unsigned i = 0; i < 500; i++)
		g_string_append_printf(text, "h1 h2 64 %uus\n", i);
	check_on(lab, 2, (struct workload_options){ .name = "flows", .flows_text = text->str });
	assert_true(slots->len < 20);
	lab_destroy(lab);
}

static void a_dead_link_fails_its_flows_and_leaves_the_collective_unfinished(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=4");
	g_autoptr(GError) error = NULL;

	fault_add(lab_port(lab, "h2"), &(struct fault){ .action = FAULT_DROP, .share = 1 });

	struct trial trial = trial_run(
		lab, NULL, (struct workload_options){ .name = "all-reduce", .size = 4096 });
	g_autoptr(json_t) report = results_report(trial.workload, trial.results);

	assert_false(results_judge(trial.workload, trial.results, &error));
	assert_string_equal(error->message,
			    "2 of 4 flows failed, such as h1/ib0 to h2/ib0: retry exceeded");
	assert_int_equal(json_integer_value(json_object_get(report, "unfinished_flows")), 2);
	assert_true(json_real_value(json_object_get(report, "busbw_gbps")) == 0);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(collectives_are_exact_for_any_ranks_and_size),
		cmocka_unit_test(every_workload_is_exact_on_links_that_lose_corrupt_and_repeat),
		cmocka_unit_test(groups_run_side_by_side_and_are_exact),
		cmocka_unit_test(the_check_finds_a_word_that_is_missing_repeated_or_misplaced),
		cmocka_unit_test(checking_does_not_change_the_time),
		cmocka_unit_test(a_large_ring_all_reduce_takes_the_time_of_its_bytes),
		cmocka_unit_test(a_small_ring_all_reduce_pays_the_latency_at_every_step),
		cmocka_unit_test(trees_and_halving_beat_a_ring_when_buffers_are_small),
		cmocka_unit_test(flows_of_a_file_start_at_their_times),
		cmocka_unit_test(queue_pairs_last_only_while_their_flows_do),
		cmocka_unit_test(a_dead_link_fails_its_flows_and_leaves_the_collective_unfinished),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
