/* The simulator as a library: runs that follow each other, and runs that end badly. */
#include "control/api/channel.h"
#include "control/sim/acceptance.h"
#include "control/sim/page.h"
#include "control/sim/report.h"
#include "control/workload/rank_set.h"
#include "tests/check.h"
#include "topo/load.h"

static const struct sim_settings defaults = { .switch_latency_ps = WORLD_SWITCH_LATENCY_PS };

static struct sim_fabric *bring_up(const struct topo *topo, struct sim_settings settings)
{
	struct sim_fabric *fabric = sim_fabric_create(topo, &settings);

	assert_true(sim_fabric_bring_up(fabric, NULL));
	return fabric;
}

static struct workload *shift(const struct topo *topo, uint64_t distance, uint64_t size)
{
	g_autoptr(GArray) ranks = rank_set_parse(topo, NULL, NULL);
	const struct workload_options options = { "shift", size, .shift = distance, .timeout = 4 };

	return workload_create(topo, ranks, &options, NULL);
}

static void expect_on_page(const struct sim_result *result, const char *words)
{
	const struct sim_report_options options = { "lab", 5, true, true };
	g_autoptr(json_t) report = sim_report(result, &options);
	g_autofree char *page = sim_page(report);

	assert_non_null(strstr(page, words));
	assert_null(strstr(page, "nan"));
}

static void second_run_on_a_fabric_measures_the_same_as_the_first(void **state)
{
	g_autoptr(topo_t) topo = topo_load("fat-tree", NULL);
	g_autoptr(workload_t) workload = shift(topo, 8, 64 << 10);
	g_autoptr(sim_fabric_t) fabric = bring_up(topo, defaults);
	g_autoptr(sim_result_t) first = sim_run(fabric, workload, NULL, NULL);
	g_autoptr(sim_result_t) second = sim_run(fabric, workload, NULL, NULL);

	assert_int_equal(second->outcome, SIM_COMPLETED);
	assert_int_equal(second->transfers->time_ps, first->transfers->time_ps);
	assert_memory_equal(second->tally.links, first->tally.links,
			    2 * sizeof(struct sim_link) * topo->cable_count);
}

static void result_of_a_deadlock_outlasts_its_fabric(void **state)
{
	struct sim_settings settings = { .manager.engine = ROUTE_MINHOP,
					 .switch_latency_ps = WORLD_SWITCH_LATENCY_PS };
	g_autoptr(topo_t) topo = topo_load("ring:switches=7", NULL);
	g_autoptr(workload_t) workload = shift(topo, 3, 1 << 20);
	struct sim_fabric *fabric = bring_up(topo, settings);
	g_autoptr(sim_result_t) result = sim_run(fabric, workload, NULL, NULL);

	sim_fabric_destroy(fabric);
	assert_int_equal(result->outcome, SIM_DEADLOCK);
	assert_int_equal(result->credit_loop->len, 7);
	expect_on_page(result, "waits for credit");
}

static void add_change(GArray *script, const struct topo *topo, ps_t at_ps, json_t *request)
{
	assert_true(sim_script_add(script, topo, at_ps, request, "a change", NULL));
	json_decref(request);
}

static void run_may_end_with_faults_on_and_the_manager_dead(void **state)
{
	g_autoptr(topo_t) topo = topo_load("fat-tree", NULL);
	g_autoptr(workload_t) workload = shift(topo, 8, 256 << 10);
	g_autoptr(GArray) script = sim_script_new();
	g_autoptr(sim_fabric_t) fabric = bring_up(topo, defaults);

	add_change(script, topo, PS_PER_S, json_pack("{ss ss}", "call", "link-up", "port", "h2"));
	add_change(script, topo, 4 * PS_PER_US,
		   json_pack("{ss ss}", "call", "node-kill", "node", "h1"));
	add_change(script, topo, 0,
		   json_pack("{ss ss ss}", "call", "fault-add", "port", "h5", "kind", "duplicate"));
	add_change(script, topo, 0, json_pack("{ss ss}", "call", "link-down", "port", "core4:1"));

	g_autoptr(sim_result_t) result = sim_run(fabric, workload, script, NULL);

	assert_int_equal(result->outcome, SIM_FAILED);
	assert_int_equal(result->changes_missed, 1);
	expect_on_page(result, "retry exceeded");
}

static bool count_down(void *pulses, const struct sim_progress *progress)
{
	return --*(int *)pulses > 0;
}

static void acceptance_can_be_interrupted_at_any_point(void **state)
{
	g_autoptr(topo_t) topo = topo_load("h100-10k:mini,pods=2", NULL);
	bool is_complete = false;

	for (int limit = 1; !is_complete; limit += 1 + limit / 3) {
		int pulses = limit;
		const struct sim_settings settings = { .switch_latency_ps = WORLD_SWITCH_LATENCY_PS,
						       .observer = { count_down, &pulses } };
		g_autoptr(sim_fabric_t) fabric = sim_fabric_create(topo, &settings);
		g_autoptr(GError) error = NULL;
		g_autoptr(json_t) report = sim_fabric_bring_up(fabric, &error)
						   ? sim_acceptance(fabric, 64 << 10, &error)
						   : NULL;

		is_complete = pulses > 0;
		assert_int_equal(report != NULL, is_complete);
		assert_string_equal(error ? error->message : "", is_complete ? "" : "interrupted");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(second_run_on_a_fabric_measures_the_same_as_the_first),
		cmocka_unit_test(result_of_a_deadlock_outlasts_its_fabric),
		cmocka_unit_test(run_may_end_with_faults_on_and_the_manager_dead),
		cmocka_unit_test(acceptance_can_be_interrupted_at_any_point),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
