#include "tests/fabric/trial.h"

static void every_workload_finishes(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");

	lab_manage(lab, NULL);
	for (unsigned i = 0; i < 10; i++)
		for (int c = 0; c < 2; c++) {
			struct trial trial = trial_finish(
				lab, c ? "h[1-13]" : NULL,
				(struct workload_options){
					.name = workload_names[i], .size = 4 << 20, .checks = c });
			json_t *r = results_report(trial.workload, trial.results);
			json_dumpf(r, stdout, JSON_REAL_PRECISION(5));
			puts("");
		}
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_workload_finishes) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
