#include "control/cli/workload_flags.h"

#include "control/assembly/partition.h"
#include "control/workload/rank_set.h"
#include "topo/input.h"

enum {
	FLOWS_MAX_MIB = 128
};

const struct flag flag_workload = {
	.name = "workload",
	.type = FLAG_TEXT,
	.value_name = "NAME",
	.help = "ring-all-reduce, tree-all-reduce, halving-doubling-all-reduce, in-network-all-reduce, all-gather, "
		"all-to-all, permutation, bisection, incast, shift, pair or flows",
	.words = workload_names,
};

const struct flag flag_workload_size = {
	.name = "size",
	.type = FLAG_SIZE,
	.value_name = "BYTES",
	.help = "Each rank's whole buffer, as in nccl-tests (default: 1M)",
	.min = 1,
	.max = WORKLOAD_SIZE_MAX,
};

const struct flag flag_hosts = {
	.name = "hosts",
	.type = FLAG_TEXT,
	.value_name = "SET",
	.help = "The ranks, in order, such as h[1-8], leaf1, subnet:NAME or pod:1,rail:0 (default: every adapter)",
	.key = "hosts",
};

const struct flag flag_groups = {
	.name = "groups",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Deal the ranks out in turn into N groups, which all run the workload at once",
	.key = "groups",
	.min = 1,
	.max = TOPO_MAX_NODES,
};

const struct flag flag_group_size = {
	.name = "group-size",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "The same, with N consecutive ranks in each group",
	.key = "group_size",
	.min = 2,
	.max = TOPO_MAX_NODES,
};

const struct flag flag_workload_count = {
	.name = "count",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Each flow of a pattern sends its message N times (default: 1)",
	.min = 1,
	.max = UINT32_MAX,
};

const struct flag flag_chunk = {
	.name = "chunk",
	.type = FLAG_SIZE,
	.value_name = "BYTES",
	.help = "The longest message (default: up to 128K in a collective, else 1G)",
	.key = "chunk",
	.min = 1,
	.max = 1 << 30,
};

const struct flag flag_workload_seed = {
	.name = "seed",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Chooses the permutation or bisection (default: 0)",
	.max = INT64_MAX,
};

const struct flag flag_workload_shift = {
	.name = "shift",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "For shift: how many ranks further on to send (default: 1)",
	.min = 1,
	.max = TOPO_MAX_NODES,
};

const struct flag flag_victim = {
	.name = "victim",
	.type = FLAG_TEXT,
	.value_name = "HOST",
	.help = "For incast: who receives (default: the last rank)",
};

const struct flag flag_flows = {
	.name = "flows",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Run the flows that a file lists",
};

const struct flag flag_ack_timeout = {
	.name = "ack-timeout",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Send again after 4.096 us times 2 to the power N, as NCCL_IB_TIMEOUT (default: 16)",
	.key = "ack_timeout",
	.min = 1,
	.max = 31,
};

const struct flag flag_check = {
	.name = "check",
	.help = "Carry real data, and verify every byte and every sum",
};

static uint64_t integer(const struct call *call, const struct flag *flag)
{
	return call_value(call, flag)->integer;
}

static struct workload_options read_options(const struct call *call)
{
	return (struct workload_options){
		.name = call_has(call, &flag_workload) ? call_text(call, &flag_workload) : "flows",
		.size = integer(call, &flag_workload_size),
		.count = integer(call, &flag_workload_count),
		.chunk = integer(call, &flag_chunk),
		.groups = integer(call, &flag_groups),
		.group_size = integer(call, &flag_group_size),
		.seed = integer(call, &flag_workload_seed),
		.shift = integer(call, &flag_workload_shift),
		.victim = call_text(call, &flag_victim),
		.flows_name = call_text(call, &flag_flows),
		.timeout = integer(call, &flag_ack_timeout),
		.checks = call_has(call, &flag_check),
	};
}

static bool read_partition(const struct call *call, const struct topo *topo,
			   struct workload_options *options, GError **error)
{
	const char *name =
		call_has(call, &flag_partition) ? call_text(call, &flag_partition) : "0x7fff";

	if (!assembly_partition(&topo->sm.policy, name, &options->pkey, &options->sl, error))
		return false;
	if (call_has(call, &flag_sl))
		options->sl = integer(call, &flag_sl);
	return true;
}

char *workload_read_flows(const char *path, GError **error)
{
	char *text = topo_read_large_input(path, "a file of flows", FLOWS_MAX_MIB, error);

	if (!text)
		g_prefix_error(error, "%s: ", path);
	return text;
}

struct workload *workload_from_call(const struct call *call, const struct topo *topo,
				    GError **error)
{
	struct workload_options options = read_options(call);
	g_autoptr(GArray) ranks = rank_set_parse(topo, call_text(call, &flag_hosts), error);
	g_autofree char *flows = NULL;

	if (!ranks || !read_partition(call, topo, &options, error))
		return NULL;
	if (options.flows_name) {
		options.flows_text = flows = workload_read_flows(options.flows_name, error);
		if (!flows)
			return NULL;
	}
	return workload_create(topo, ranks, &options, error);
}
