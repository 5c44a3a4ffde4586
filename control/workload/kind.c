/* The table of workloads, and how the flows of each are planned. */
#include "control/workload/kind.h"

#include "topo/error.h"

enum {
	WINDOW = 1024,
	/* Enough to spread a rank's load, and few enough that queue pairs grow with the ranks. */
	ALL_TO_ALL_WINDOW = 128,
};

static void add_flow(const struct workload *workload, unsigned group, GArray *flows,
		     struct workload_flow flow)
{
	flow.from = workload_rank(workload, group, flow.from);
	flow.to = workload_rank(workload, group, flow.to);
	flow.sl = (uint8_t)workload->options.sl;
	if (flow.bytes)
		g_array_append_val(flows, flow);
}

static void plan_collective(const struct workload *workload, unsigned group, GArray *flows)
{
	const struct algorithm *algorithm = workload->kind->algorithm;
	struct member sender = { 0, workload->group_size, workload->options.size };

	for (; sender.index < sender.count; sender.index++)
		for (unsigned part = 0; part < algorithm->parts; part++) {
			struct workload_flow flow = { sender.index, algorithm->peer(sender, part),
						      .part = (uint8_t)part };
			unsigned steps = flow.to == flow.from ? 0 : algorithm->steps(sender, part);

			for (unsigned step = 0; step < steps; step++)
				flow.bytes += algorithm->transfer(sender, part, step).length;
			add_flow(workload, group, flows, flow);
		}
}

static void plan_in_network(const struct workload *workload, unsigned group, GArray *flows)
{
	for (unsigned index = 0; index < workload->group_size; index++)
		add_flow(workload, group, flows,
			 (struct workload_flow){ index, index, .bytes = workload->options.size });
}

/* In all-to-all a rank's buffer has a share for every rank, itself too. */
static uint64_t message_size(const struct workload *workload, unsigned to)
{
	uint64_t size = workload->options.size;

	if (workload->kind->pattern != PATTERN_ALL_TO_ALL)
		return size;
	return size * (to + 1) / workload->group_size - size * to / workload->group_size;
}

static void plan_pattern(const struct workload *workload, unsigned group, GArray *flows)
{
	const struct workload_options *options = &workload->options;
	const struct pattern pattern = { workload->kind->pattern, workload->group_size,
					 workload->victim, (unsigned)options->shift,
					 options->seed + group };
	g_autoptr(GArray) pairs = pattern_flows(&pattern);

	for (unsigned i = 0; i < pairs->len; i++) {
		struct pattern_flow pair = g_array_index(pairs, struct pattern_flow, i);
		uint64_t bytes = message_size(workload, pair.to) * options->count;

		add_flow(workload, group, flows,
			 (struct workload_flow){ pair.from, pair.to, .bytes = bytes });
	}
}

#define COLLECTIVE(how, what, passes) \
	.plan = plan_collective, .algorithm = &(how), .outcome = (what), .bus_passes = (passes), \
	.window = WINDOW
#define PATTERN(which, flows) .plan = plan_pattern, .pattern = (which), .window = (flows)

#define KINDS(KIND) \
	KIND("ring-all-reduce", COLLECTIVE(algorithm_ring_reduce, OUTCOME_SUM, 2)) \
	KIND("tree-all-reduce", COLLECTIVE(algorithm_tree, OUTCOME_SUM, 2)) \
	KIND("halving-doubling-all-reduce", \
	     COLLECTIVE(algorithm_halving_doubling, OUTCOME_SUM, 2)) \
	KIND("in-network-all-reduce", .plan = plan_in_network, .outcome = OUTCOME_SUM, \
	     .bus_passes = 2, .is_in_network = true) \
	KIND("all-gather", COLLECTIVE(algorithm_ring_gather, OUTCOME_GATHER, 1)) \
	KIND("all-to-all", PATTERN(PATTERN_ALL_TO_ALL, ALL_TO_ALL_WINDOW), .bus_passes = 1) \
	KIND("permutation", PATTERN(PATTERN_PERMUTATION, WINDOW)) \
	KIND("bisection", PATTERN(PATTERN_BISECTION, WINDOW)) \
	KIND("incast", PATTERN(PATTERN_INCAST, WINDOW)) \
	KIND("shift", PATTERN(PATTERN_SHIFT, WINDOW)) \
	KIND("pair", PATTERN(PATTERN_PAIR, WINDOW)) \
	KIND("flows", .window = WINDOW)

#define AS_ROW(name, ...) { (name), __VA_ARGS__ },
#define AS_NAME(name, ...) (name),

static const struct workload_kind kinds[] = { KINDS(AS_ROW) };
const char *const workload_names[] = { KINDS(AS_NAME) "all-reduce", NULL };

/* The last name, which has no row, is short for the first. */
const struct workload_kind *kind_find(const char *name, GError **error)
{
	for (unsigned i = 0; workload_names[i]; i++)
		if (g_str_equal(name, workload_names[i]))
			return &kinds[i % G_N_ELEMENTS(kinds)];
	topo_fail_unknown(error, "workload", name, workload_names);
	return NULL;
}
