/* A shard's part in a workload over RC. Several runs, each with an "id", can overlap. */
#include "control/shard/internal.h"
#include "control/shard/workload_messages.h"

struct part {
	struct workload *workload;
	struct workload_run *run;
};

static struct part *find_part(const struct shard_call *call)
{
	return g_hash_table_lookup(call->shard->workloads, shard_run_key(call));
}

static struct port *own_port(void *context, struct topo_end end)
{
	struct node *node = ((const struct shard *)context)->nodes[end.node];

	return node ? &node->ports[end.port] : NULL;
}

static json_t *list_ends(const struct workload_run *run)
{
	g_autoptr(GArray) ends = run_list_ends(run);
	json_t *list = json_array();

	for (unsigned i = 0; i < ends->len; i++)
		json_array_append_new(list,
				      run_end_message(g_array_index(ends, struct run_end, i)));
	return list;
}

/* Opens the ranks that are here, and returns the ends of their flows to and from other shards. */
json_t *shard_workload_open(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	g_autoptr(workload_t) workload = workload_from_message(
		shard->topo, json_object_get(call->request, "workload"), error);
	struct workload_run *run = workload ? run_open(workload, own_port, shard, error) : NULL;

	if (!run)
		return NULL;

	const struct part part = { g_steal_pointer(&workload), run };

	g_hash_table_insert(shard->workloads, shard_run_key(call), g_memdup2(&part, sizeof(part)));
	run_prepare(run, (uint64_t)member_integer(call->request, "id"));
	return list_ends(run);
}

json_t *shard_workload_join(struct shard_call *call, GError **error)
{
	json_t *end;
	size_t i;

	json_array_foreach(json_object_get(call->request, "ends"), i, end)
		run_join(find_part(call)->run, run_end_from_message(end));
	return NULL;
}

json_t *shard_workload_start(struct shard_call *call, GError **error)
{
	run_start(find_part(call)->run, (ps_t)member_integer(call->request, "start_ps"));
	return NULL;
}

/* How many packets have arrived, but only if it is idle. */
json_t *shard_workload_rest(struct shard_call *call, GError **error)
{
	const struct workload_run *run = find_part(call)->run;

	return run_is_idle(run) ? json_integer((json_int_t)run_received_packets(run)) : NULL;
}

json_t *shard_workload_results(struct shard_call *call, GError **error)
{
	const struct part *part = find_part(call);

	return results_message(part->workload, run_results(part->run));
}

/* The opening may have failed. */
json_t *shard_workload_close(struct shard_call *call, GError **error)
{
	const struct part *part = find_part(call);

	if (part) {
		run_close(part->run);
		workload_free(part->workload);
		g_hash_table_remove(call->shard->workloads, shard_run_key(call));
	}
	return NULL;
}
