/* A shard's part in a run of built-in traffic. Several runs, each with an "id", can overlap. */
#include "control/shard/internal.h"

static GPtrArray *find_run(const struct shard_call *call)
{
	return g_hash_table_lookup(call->shard->traffic_runs, shard_run_key(call));
}

/* Opens each of "ports", and returns the [LID, QPN] of each. */
json_t *shard_traffic_open(struct shard_call *call, GError **error)
{
	GPtrArray *run = g_ptr_array_new_with_free_func((GDestroyNotify)traffic_close);
	g_autoptr(json_t) addresses = json_array();
	json_t *end;
	size_t i;

	g_hash_table_insert(call->shard->traffic_runs, shard_run_key(call), run);
	json_array_foreach(json_object_get(call->request, "ports"), i, end) {
		struct traffic *traffic = traffic_open(shard_port(call->shard, end));

		if (!traffic) {
			error_failed(error, "%s has no queue pair left; end some of its programs",
				     call->shard->topo->nodes[member_integer(end, "node")].name);
			return NULL;
		}

		struct traffic_target address = traffic_address(traffic);

		traffic_use_partition(traffic, (uint16_t)member_integer(call->request, "pkey"));
		g_ptr_array_add(run, traffic);
		json_array_append_new(addresses, json_pack("[ii]", address.lid, address.qpn));
	}
	return g_steal_pointer(&addresses);
}

static void start_sender(struct traffic *traffic, struct traffic_plan plan, const json_t *addresses)
{
	g_autofree struct traffic_target *targets =
		g_new(struct traffic_target, json_array_size(addresses));
	json_t *address;
	size_t i;

	json_array_foreach(addresses, i, address)
		targets[i] = (struct traffic_target){
			(uint16_t)json_integer_value(json_array_get(address, 0)),
			(uint32_t)json_integer_value(json_array_get(address, 1)),
		};
	plan.targets = targets;
	plan.target_count = (unsigned)json_array_size(addresses);
	traffic_start(traffic, &plan);
}

/* "targets" has a list of addresses, perhaps empty, for each port that was opened. */
json_t *shard_traffic_start(struct shard_call *call, GError **error)
{
	const json_t *settings = json_object_get(call->request, "plan");
	ps_t duration_ps = (ps_t)member_integer(settings, "duration_ps");
	const struct traffic_plan plan = {
		.message_size = (uint64_t)member_integer(settings, "size"),
		.mtu = (unsigned)member_integer(settings, "mtu"),
		.message_count = (uint64_t)member_integer(settings, "count"),
		.duration_ps = duration_ps ? duration_ps : PS_NEVER,
		.sl = (uint8_t)member_integer(settings, "sl"),
	};
	json_t *addresses;
	size_t i;

	json_array_foreach(json_object_get(call->request, "targets"), i, addresses)
		if (json_array_size(addresses))
			start_sender(find_run(call)->pdata[i], plan, addresses);
	return NULL;
}

json_t *shard_traffic_tally(struct shard_call *call, GError **error)
{
	const GPtrArray *run = find_run(call);
	struct traffic_tally sum = TRAFFIC_TALLY_EMPTY;

	for (unsigned i = 0; i < run->len; i++)
		traffic_tally_add(&sum, traffic_tally(run->pdata[i]));
	return shard_tally_to_json(&sum);
}

json_t *shard_traffic_close(struct shard_call *call, GError **error)
{
	g_hash_table_remove(call->shard->traffic_runs, shard_run_key(call));
	return NULL;
}
