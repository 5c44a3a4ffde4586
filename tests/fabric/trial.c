#include "tests/fabric/trial.h"

#include "control/workload/rank_set.h"

static struct port *port_at(void *lab, struct topo_end end)
{
	return virtual_fabric_port(&((struct lab *)lab)->fabric, end);
}

struct trial trial_run(struct lab *lab, const char *hosts, struct workload_options options)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) ranks = rank_set_parse(lab->topo, hosts, &error);
	struct workload *workload =
		ranks ? workload_create(lab->topo, ranks, &options, &error) : NULL;
	struct workload_run *run = workload ? run_open(workload, port_at, lab, &error) : NULL;

	if (!run) {
		fail_msg("%s", error->message);
		abort();
	}
	lab_own(lab, workload, (GDestroyNotify)workload_free);
	lab_own(lab, run, (GDestroyNotify)run_close);
	run_prepare(run, lab_now(lab));
	while (!run_is_idle(run))
		assert_true(world_step(&lab->fabric.world, PS_NEVER));
	run_start(run, lab_now(lab));
	while (!run_is_idle(run))
		assert_true(world_step(&lab->fabric.world, PS_NEVER));
	return (struct trial){ workload, run_results(run) };
}

struct trial trial_finish(struct lab *lab, const char *hosts, struct workload_options options)
{
	struct trial trial = trial_run(lab, hosts, options);
	g_autoptr(GError) error = NULL;

	if (!results_judge(trial.workload, trial.results, &error))
		fail_msg("%s of %" PRIu64 " bytes on %s: %s", options.name, options.size,
			 hosts ? hosts : "all", error->message);
	assert_int_equal(trial.results->received_bytes, trial.workload->bytes);
	return trial;
}
