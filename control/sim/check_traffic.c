/* The acceptance items that are measured with workloads, in any compute partition. */
#include "control/sim/checks.h"
#include "control/sim/run.h"
#include "control/workload/rank_set.h"

#define POD_RATIO_MIN 0.9
/* Midway between an equal share and all of the link. */
#define COMPUTE_SHARE_MIN 0.75
/* Of real memory, for each rank whose data is checked. */
#define CHECKED_SIZE_MAX (UINT64_C(4) << 20)
#define ONE_POD "the fabric has fewer than two pods"

enum {
	/* Few enough that a ring of them is bound by its links, and not by latency. */
	SAMPLE_RANKS = 20,
	/* Of storage traffic, where no partition says. */
	OTHER_SL = 1,
};

/* A workload and what came of it. */
struct trial {
	struct workload *workload;
	struct sim_result *result; /* NULL unless it completed, with no drop */
	GError *error;
};

static void trial_clear(struct trial *trial)
{
	g_clear_pointer(&trial->result, sim_result_free);
	g_clear_pointer(&trial->workload, workload_free);
	g_clear_error(&trial->error);
}

typedef struct trial trial_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial_t, trial_clear)

static bool is_clean(const struct sim_result *result, GError **error)
{
	if (result->failure)
		return error_failed(error, "%s", result->failure->message);
	for (enum drop kind = DROP_NONE + 1; kind < DROP_COUNT; kind++)
		if (result->tally.drops[kind].packets)
			return error_failed(error, "packets were dropped, because %s",
					    drop_info[kind].reason);
	return true;
}

static struct trial try(const struct inspection *inspection, const GArray *ranks,
			struct workload_options options)
{
	struct trial trial = { 0 };

	if (inspection->compute) {
		options.pkey = inspection->compute->pkey;
		options.sl = inspection->compute->broadcast.sl;
	}
	trial.workload = workload_create(inspection->topo, ranks, &options, &trial.error);
	if (trial.workload)
		trial.result = sim_run(inspection->fabric, trial.workload, NULL, &trial.error);
	if (trial.result && !is_clean(trial.result, &trial.error))
		g_clear_pointer(&trial.result, sim_result_free);
	return trial;
}

static GArray *ranks_new(void)
{
	return g_array_new(false, false, sizeof(struct topo_end));
}

static bool computes(const struct inspection *inspection, struct topo_end end)
{
	const struct topo_partition *compute = inspection->compute;

	return topo_port_at(inspection->topo, end)->subnet == 0 &&
	       (!compute || port_own_pkey(sim_fabric_port(inspection->fabric, end), compute->pkey));
}

/* The ranks of the first subnet that are in the compute partition. */
static GArray *compute_ranks(const struct inspection *inspection)
{
	g_autoptr(GArray) all = rank_set_parse(inspection->topo, NULL, NULL);
	GArray *ranks = ranks_new();

	for (unsigned i = 0; all && i < all->len; i++)
		if (computes(inspection, g_array_index(all, struct topo_end, i)))
			g_array_append_val(ranks, g_array_index(all, struct topo_end, i));
	return ranks;
}

/* An array of those ranks for each pod that has any. */
static GPtrArray *ranks_by_pod(const struct inspection *inspection)
{
	const struct topo_tiers *tiers = inspection->design->tiers;
	g_autoptr(GArray) ranks = compute_ranks(inspection);
	GPtrArray *pods = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (uint32_t pod = 0; pod < tiers->pod_count; pod++)
		g_ptr_array_add(pods, ranks_new());
	for (unsigned i = 0; i < ranks->len; i++) {
		struct topo_end end = g_array_index(ranks, struct topo_end, i);

		if (tiers->pod[end.node] != TOPO_NONE)
			g_array_append_val(pods->pdata[tiers->pod[end.node]], end);
	}
	for (unsigned pod = pods->len; pod--;)
		if (!((GArray *)pods->pdata[pod])->len)
			g_ptr_array_remove_index(pods, pod);
	return pods;
}

/* The first rank sends to the third; and so does the second, on storage's SL, if it is a rival. */
static struct trial contest(const struct inspection *inspection, const GArray *ranks,
			    bool has_rival)
{
	const struct topo_node *nodes = inspection->topo->nodes;
	const struct topo_end *ends = (const struct topo_end *)ranks->data;
	g_autoptr(GString) flows = g_string_new(NULL);
	struct workload_options options = { .name = "flows", .flows_name = "the contest" };

	g_string_printf(flows, "%s %s 4M\n", nodes[ends[0].node].name, nodes[ends[2].node].name);
	if (has_rival)
		g_string_append_printf(flows, "%s %s 4M 0 %u\n", nodes[ends[1].node].name,
				       nodes[ends[2].node].name,
				       inspection->storage ? inspection->storage->broadcast.sl
							   : OTHER_SL);
	options.flows_text = flows->str;
	return try(inspection, ranks, options);
}

struct verdict check_compute_first(const struct inspection *inspection)
{
	g_autoptr(GArray) ranks = compute_ranks(inspection);

	if (ranks->len < 3)
		return verdict_unmeasured("that takes three ranks");

	g_auto(trial_t) alone = contest(inspection, ranks, false);
	g_auto(trial_t) shared = contest(inspection, ranks, true);

	if (!alone.result || !shared.result)
		return verdict_unmeasured((alone.result ? shared : alone).error->message);

	double share = results_flow_gbps(shared.result->transfers->flows) /
		       results_flow_gbps(alone.result->transfers->flows);

	return verdict_of(share >= COMPUTE_SHARE_MIN, share,
			  "SL %u keeps %.0f%% of its rate against SL %u",
			  shared.workload->flows[0].sl, 100 * share, shared.workload->flows[1].sl);
}

/* Ranks from all over each pod, with the pods taking turns, so that neighbours are pods apart. */
static GArray *sample_across(const GPtrArray *pods)
{
	unsigned pod_count = MIN(pods->len, SAMPLE_RANKS), rounds = SAMPLE_RANKS / pod_count;
	GArray *ranks = ranks_new();

	for (unsigned round = 0; round < rounds; round++)
		for (unsigned i = 0; i < pod_count; i++) {
			const GArray *pod = pods->pdata[i * pods->len / pod_count];
			unsigned index = round * pod->len / MIN(rounds, pod->len);

			if (round < pod->len)
				g_array_append_val(ranks,
						   g_array_index(pod, struct topo_end, index));
		}
	return ranks;
}

static struct verdict check_across_pods(const struct inspection *inspection, const char *name)
{
	g_autoptr(GPtrArray) pods = ranks_by_pod(inspection);

	if (pods->len < 2)
		return verdict_unmeasured(ONE_POD);

	g_autoptr(GArray) ranks = sample_across(pods);
	g_auto(trial_t) trial =
		try(inspection, ranks,
		    (struct workload_options){ .name = name,
					       .size = MIN(inspection->size, CHECKED_SIZE_MAX),
					       .checks = true });

	if (!trial.result)
		return verdict_unmeasured(trial.error->message);

	double gbps = sim_result_busbw_gbps(trial.result);

	return verdict_of(true, gbps, "%u ranks in %u pods, data right, bus bandwidth %.1f Gb/s",
			  ranks->len, MIN(pods->len, SAMPLE_RANKS), gbps);
}

struct verdict check_all_reduce(const struct inspection *inspection)
{
	return check_across_pods(inspection, "ring-all-reduce");
}

struct verdict check_all_to_all(const struct inspection *inspection)
{
	return check_across_pods(inspection, "all-to-all");
}

/* Two lists of one length, whose i-th ranks make a pair. */
struct pairing {
	GArray *left, *right;
};

static struct pairing pairing_new(void)
{
	return (struct pairing){ ranks_new(), ranks_new() };
}

static void pair_pods(struct pairing *pairing, const GArray *left, const GArray *right)
{
	unsigned count = MIN(left->len, right->len);

	g_array_append_vals(pairing->left, left->data, count);
	g_array_append_vals(pairing->right, right->data, count);
}

/* Runs a two-rank all-reduce for every pair at once, and frees the pairing. 0 on failure. */
static double reduce_pairs(const struct inspection *inspection, struct pairing pairing,
			   GError **error)
{
	g_autoptr(GArray) ranks = pairing.left;
	g_autoptr(GArray) right = pairing.right;
	const struct workload_options options = { .name = "ring-all-reduce",
						  .size = inspection->size,
						  .groups = right->len };

	g_array_append_vals(ranks, right->data, right->len);

	g_auto(trial_t) trial = try(inspection, ranks, options);

	if (trial.result)
		return sim_result_busbw_gbps(trial.result);
	g_propagate_error(error, g_steal_pointer(&trial.error));
	return 0;
}

/* One half of the pod's hosts with the other, rail by rail. */
static double reduce_inside(const struct inspection *inspection, const GArray *pod, GError **error)
{
	unsigned half = pod->len / 2, rails = inspection->topo->rail_count;
	struct pairing pairing = pairing_new();

	if (half >= rails)
		half -= half % rails;
	g_array_append_vals(pairing.left, pod->data, half);
	g_array_append_vals(pairing.right, &g_array_index(pod, struct topo_end, half), half);
	return reduce_pairs(inspection, pairing, error);
}

/* Pod 1 with pod 2, 3 with 4 and so on, all at once; then an odd one out with pod 1. The slower. */
static double reduce_between(const struct inspection *inspection, const GPtrArray *pods,
			     GError **error)
{
	struct pairing pairing = pairing_new();

	for (unsigned pod = 0; pod + 1 < pods->len; pod += 2)
		pair_pods(&pairing, pods->pdata[pod], pods->pdata[pod + 1]);

	double gbps = reduce_pairs(inspection, pairing, error);

	if (gbps == 0 || pods->len % 2 == 0)
		return gbps;
	pairing = pairing_new();
	pair_pods(&pairing, pods->pdata[0], pods->pdata[pods->len - 1]);
	return fmin(gbps, reduce_pairs(inspection, pairing, error));
}

/* One ring would barely touch the core, so every rank has a partner in another pod. */
struct verdict check_pod_ratio(const struct inspection *inspection)
{
	g_autoptr(GPtrArray) pods = ranks_by_pod(inspection);
	g_autoptr(GError) error = NULL;

	if (pods->len < 2)
		return verdict_unmeasured(ONE_POD);
	if (((GArray *)pods->pdata[0])->len < 2)
		return verdict_unmeasured("the first pod has only one rank");

	double inside = reduce_inside(inspection, pods->pdata[0], &error);
	double between = error ? 0 : reduce_between(inspection, pods, &error);

	if (error)
		return verdict_unmeasured(error->message);
	return verdict_of(between >= POD_RATIO_MIN * inside, between / inside,
			  "%.1f%%: %.1f Gb/s between, %.1f inside", 100 * between / inside, between,
			  inside);
}
