#include "control/workload/workload.h"

#include "control/assembly/nodes.h"
#include "control/workload/flow_file.h"
#include "control/workload/kind.h"
#include "control/workload/rank_set.h"
#include "dataplane/transport/transport.h"
#include "topo/networks.h"
#include "topo/speeds.h"

#define BYTES_MAX (UINT64_C(1) << 60)
#define CHECKED_BYTES_MAX (UINT64_C(4) << 30)

enum {
	/* So that the first chunk of a share is passed on well before the last has come. */
	CHUNKS_IN_A_SHARE = 8,
	CHUNK_MAX = 128 << 10,
	TIMEOUT_MAX = 31,
};

static bool is_pattern(const struct workload *workload, enum pattern_kind pattern)
{
	const struct workload_kind *kind = workload->kind;

	return kind->plan && !kind->outcome && kind->pattern == pattern;
}

/* An option that would be ignored is more likely a mistake. */
static bool check_relevance(const struct workload *workload, GError **error)
{
	const struct workload_options *options = &workload->options;
	const struct workload_kind *kind = workload->kind;
	const struct {
		bool is_wrong;
		const char *name;
	} cases[] = {
		{ options->count > 1 && (kind->outcome || !kind->plan), "a count" },
		{ options->size && !kind->plan, "a size" },
		{ options->chunk && kind->is_in_network, "--chunk" },
		{ options->groups && !kind->plan, "--groups" },
		{ options->group_size && !kind->plan, "--group-size" },
		{ options->flows_text && kind->plan, "--flows" },
		{ options->shift && !is_pattern(workload, PATTERN_SHIFT), "a shift" },
		{ options->victim && !is_pattern(workload, PATTERN_INCAST), "a victim" },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++)
		if (cases[i].is_wrong)
			return error_input(error, "%s does not go with %s; leave it out",
					   cases[i].name, kind->name);
	return kind->plan || options->flows_text ||
	       error_input(
		       error,
		       "the workload 'flows' needs a file; name it with --flows, to `ibemu traffic` or `ibemu sim`");
}

static bool form_groups(struct workload *workload, GError **error)
{
	const struct workload_options *options = &workload->options;
	unsigned ranks = workload->rank_count;
	uint64_t divisor = MAX(MAX(options->groups, options->group_size), 1);

	workload->group_size = (unsigned)(options->group_size ? divisor : ranks / divisor);
	workload->group_count = (unsigned)(options->group_size ? ranks / divisor : divisor);
	if (options->groups && options->group_size)
		return error_input(error, "give --groups or --group-size, not both");
	if (ranks % divisor)
		return error_input(
			error, "%u ranks do not make equal groups; choose a %s that divides %u",
			ranks, options->groups ? "number of groups" : "group size", ranks);
	if (workload->group_size < 2)
		return error_input(error, "%s needs at least two ranks%s; choose more hosts",
				   workload->kind->name, ranks > 1 ? " in each group" : "");
	return true;
}

static bool find_victim(struct workload *workload, GError **error)
{
	const char *name = workload->options.victim;
	unsigned rank = workload->rank_count - 1;

	if (name && !rank_set_find(workload->topo, workload->ranks, workload->rank_count, name,
				   &rank, error))
		return false;
	workload->victim = workload_member(workload, rank).index;
	return true;
}

static uint64_t default_chunk(const struct workload *workload)
{
	uint64_t packets =
		workload->options.size / workload->group_size / CHUNKS_IN_A_SHARE / workload->mtu;

	if (!workload->kind->outcome)
		return TRANSPORT_MESSAGE_MAX;
	return MIN(MAX(packets, 1) * workload->mtu, CHUNK_MAX);
}

static void fill_defaults(struct workload *workload)
{
	struct workload_options *options = &workload->options;

	workload->mtu = IB_MTU_MAX;
	for (uint32_t cable = 0; cable < workload->topo->cable_count; cable++)
		workload->mtu =
			MIN(workload->mtu, assembly_link(&workload->topo->cables[cable]).mtu);
	options->name = workload->kind->name;
	if (!options->size && workload->kind->plan)
		options->size = WORKLOAD_SIZE_DEFAULT;
	options->count = MAX(options->count, 1);
	options->checks |= workload->kind->is_in_network;
	options->shift = MAX(options->shift, 1);
	options->chunk = options->chunk ? options->chunk : default_chunk(workload);
	options->timeout = options->timeout ? options->timeout : WORKLOAD_TIMEOUT_DEFAULT;
	options->pkey = options->pkey ? options->pkey : TOPO_DEFAULT_PKEY;
}

static bool check_sizes(const struct workload *workload, GError **error)
{
	const struct workload_options *options = &workload->options;
	const struct workload_kind *kind = workload->kind;

	if (options->size > WORKLOAD_SIZE_MAX || options->chunk > TRANSPORT_MESSAGE_MAX)
		return error_input(error, "the size may be at most 1024G, and a chunk 1G");
	if (options->size > BYTES_MAX / workload->rank_count / options->count)
		return error_input(error, "that is too much to send; lower the size or the count");
	if (kind->outcome && (options->size | options->chunk) % KIND_WORD_SIZE)
		return error_input(
			error, "%s works on 32-bit integers; make %s a multiple of %d", kind->name,
			options->size % KIND_WORD_SIZE ? "the size" : "the chunk", KIND_WORD_SIZE);
	if (kind->outcome && !kind->is_in_network && options->checks &&
	    options->size * workload->rank_count > CHECKED_BYTES_MAX)
		return error_input(error,
				   "checking needs a real buffer for each of %u ranks, and has 4G "
				   "for all; make the size at most %" PRIu64 "K",
				   workload->rank_count,
				   CHECKED_BYTES_MAX / workload->rank_count >> 10);
	return true;
}

static bool check_settings(const struct workload *workload, GError **error)
{
	const struct workload_options *options = &workload->options;
	uint64_t members = workload->group_size;

	if (options->sl >= IB_SL_COUNT || options->timeout > TIMEOUT_MAX)
		return error_input(error, "the SL may be at most %d, and the ACK timeout %d",
				   IB_SL_COUNT - 1, TIMEOUT_MAX);
	if (options->shift > TOPO_MAX_NODES || options->shift % members == 0)
		return error_input(error,
				   "a shift of %" PRIu64 " does not suit %u ranks; choose 1 to %u",
				   options->shift, workload->group_size, workload->group_size - 1);
	if (is_pattern(workload, PATTERN_ALL_TO_ALL) &&
	    workload->rank_count * (members - 1) > WORKLOAD_FLOWS_MAX)
		return error_input(error,
				   "all-to-all among %u ranks has more than %d flows; choose fewer "
				   "hosts, or smaller groups",
				   workload->group_size, WORKLOAD_FLOWS_MAX);
	return true;
}

static int by_sender_and_start(const void *one, const void *other)
{
	const struct workload_flow *a = one, *b = other;

	if (a->from != b->from)
		return a->from < b->from ? -1 : 1;
	return (a->start_ps > b->start_ps) - (a->start_ps < b->start_ps);
}

static bool plan_flows(struct workload *workload, GError **error)
{
	g_autoptr(GArray) flows = g_array_new(false, false, sizeof(struct workload_flow));

	if (workload->kind->plan)
		for (unsigned group = 0; group < workload->group_count; group++)
			workload->kind->plan(workload, group, flows);
	else if (!flow_file_read(workload, flows, error))
		return false;
	/* The sort is stable, so flows that start together keep their order. */
	g_array_sort(flows, by_sender_and_start);
	workload->flow_count = flows->len;
	workload->flows = g_array_steal(flows, NULL);
	workload->first_flow = g_new0(unsigned, workload->rank_count + 1);
	for (unsigned i = 0; i < workload->flow_count; i++) {
		workload->first_flow[workload->flows[i].from + 1]++;
		workload->bytes += workload->flows[i].bytes;
	}
	for (unsigned rank = 0; rank < workload->rank_count; rank++)
		workload->first_flow[rank + 1] += workload->first_flow[rank];
	return true;
}

static bool check_rank(const struct topo *topo, struct topo_end end, GError **error)
{
	uint32_t cable = topo_port_at(topo, end)->cable;
	g_autofree char *why = cable == TOPO_NONE ? NULL : topo_why_no_link(topo, cable);

	if (topo->nodes[end.node].type == TOPO_SWITCH)
		return error_input(error, "%s is a switch, and only hosts send and receive data",
				   topo->nodes[end.node].name);
	return !why ||
	       error_input(error, "the link of %s is down, with %s; leave it out of 'hosts'",
			   topo->nodes[end.node].name, why);
}

static bool check_ends(const struct workload *workload, GError **error)
{
	const struct topo *topo = workload->topo;

	for (unsigned rank = 0; rank < workload->rank_count; rank++)
		if (!check_rank(topo, workload->ranks[rank], error))
			return false;
	for (unsigned i = 0; i < workload->flow_count; i++) {
		struct topo_end from = workload->ranks[workload->flows[i].from];
		unsigned leader = workload_rank(
			workload, workload_group(workload, workload->flows[i].from), 0);
		struct topo_end to =
			workload->ranks[workload->kind->is_in_network ? leader
								      : workload->flows[i].to];

		if (topo_network_at(topo, from) != topo_network_at(topo, to))
			return error_input(
				error,
				"%s would send to %s, which is in another subnet, and RDMA does not cross a gateway; keep to one by setting 'hosts' to subnet:%s",
				topo->nodes[from.node].name, topo->nodes[to.node].name,
				topo_network_at(topo, from)->name);
		if (topo_port_at(topo, from)->subnet != topo_port_at(topo, to)->subnet)
			return error_input(
				error,
				"%s would send to %s, which is in another subnet; keep to "
				"one by setting 'hosts', as to rail:0",
				topo->nodes[from.node].name, topo->nodes[to.node].name);
	}
	return true;
}

static bool plan(struct workload *workload, GError **error)
{
	if (!check_relevance(workload, error) || !form_groups(workload, error) ||
	    !find_victim(workload, error))
		return false;
	fill_defaults(workload);
	return check_sizes(workload, error) && check_settings(workload, error) &&
	       plan_flows(workload, error) && check_ends(workload, error);
}

struct workload *workload_create(const struct topo *topo, const GArray *ranks,
				 const struct workload_options *options, GError **error)
{
	g_autoptr(workload_t) workload = g_new(struct workload, 1);

	*workload = (struct workload){
		.kind = kind_find(options->name, error),
		.topo = topo_ref(topo),
		.options = *options,
		.ranks = g_memdup2(ranks->data, ranks->len * sizeof(struct topo_end)),
		.rank_count = ranks->len,
	};
	if (!workload->kind || !plan(workload, error))
		return NULL;
	workload->options.victim = NULL;
	workload->options.flows_text = workload->options.flows_name = NULL;
	return g_steal_pointer(&workload);
}

void workload_free(struct workload *workload)
{
	topo_free(workload->topo);
	g_free(workload->ranks);
	g_free(workload->flows);
	g_free(workload->first_flow);
	g_free(workload);
}

double workload_size(const struct workload *workload)
{
	unsigned senders = 0;

	if (workload->kind->plan)
		return (double)workload->options.size;
	for (unsigned rank = 0; rank < workload->rank_count; rank++)
		senders += workload->first_flow[rank] != workload->first_flow[rank + 1];
	return (double)workload->bytes / senders;
}

double workload_algbw_gbps(const struct workload *workload, ps_t time_ps)
{
	return workload_gbps(workload_size(workload) * (double)workload->options.count, time_ps);
}

double workload_busbw_gbps(const struct workload *workload, ps_t time_ps)
{
	unsigned passes = workload->kind->bus_passes;
	double members = workload->group_size;

	return workload_algbw_gbps(workload, time_ps) *
	       (passes ? passes * (members - 1) / members : 1);
}
