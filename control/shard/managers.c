/* The built-in subnet managers on a shard's adapters. */
#include "control/shard/internal.h"
#include "control/sm/sm.h"
#include "topo/lookup.h"
#include "topo/networks.h"

struct manager {
	struct sm *sm;
	struct topo_end end;
	struct topo *origin; /* which its policy points into */
};

static struct topo_end end_of(const json_t *request)
{
	return (struct topo_end){ (uint32_t)member_integer(request, "node"),
				  (unsigned)member_integer(request, "port") };
}

json_t *shard_sm_start(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	const struct sm_options options = {
		.engine = (enum route_engine)member_integer(call->request, "engine"),
		.hoq_life_ps = (ps_t)member_integer(call->request, "hoq_life_ps"),
		.priority = (unsigned)member_integer(call->request, "priority"),
		.policy = topo_policy_at(shard->topo, end_of(call->request)),
	};
	struct manager manager = { .sm = sm_create(shard_port(shard, call->request), &options),
				   .end = end_of(call->request) };

	if (!manager.sm) {
		error_input(error,
			    "%s has a subnet manager already; stop that, or choose another host",
			    topo_owner_name(shard->topo, manager.end.node));
		return NULL;
	}
	manager.origin = topo_ref(shard->topo);
	g_ptr_array_add(shard->managers, g_memdup2(&manager, sizeof(manager)));
	return NULL;
}

/* Returns whether that port had one. */
json_t *shard_sm_stop(struct shard_call *call, GError **error)
{
	GPtrArray *managers = call->shard->managers;

	for (unsigned i = 0; i < managers->len; i++) {
		struct manager *manager = managers->pdata[i];

		if (!topo_end_equal(manager->end, end_of(call->request)))
			continue;
		sm_destroy(manager->sm);
		topo_free(manager->origin);
		node_log(call->shard->nodes[manager->end.node], "subnet manager: stopped");
		g_free(g_ptr_array_remove_index(managers, i));
		return json_true();
	}
	return json_false();
}

void shard_managers_follow(struct shard *shard, const struct topo_match *change)
{
	for (unsigned i = 0; i < shard->managers->len; i++) {
		struct manager *manager = shard->managers->pdata[i];

		manager->end = topo_match_in_b(change, manager->end);
		if (change->b->sm.policy.partitions)
			sm_renew_partitions(manager->sm, change->b->sm.policy.partitions);
	}
}

static json_t *describe(const struct topo *topo, const struct manager *manager)
{
	struct sm_status status = sm_status(manager->sm);
	uint32_t master =
		status.master_guid ? topo_node_by_guid(topo, status.master_guid) : TOPO_NONE;

	return json_pack("{ss ss si ss si ss? sb sb ss so si si}", "port",
			 topo_port_name(topo, manager->end).text, "host",
			 topo_owner_name(topo, manager->end.node), "subnet",
			 topo_port_at(topo, manager->end)->subnet, "state",
			 sm_state_name(status.state), "priority", status.priority, "master",
			 master == TOPO_NONE ? NULL : topo_owner_name(topo, master), "up",
			 status.is_up, "sweeping", status.is_sweeping || status.awaits_handover,
			 "routing", route_engine_name(status.engine), "notice",
			 channel_text(status.notice), "silent_ports", status.silent_ports, "sweeps",
			 status.sweeps);
}

json_t *shard_managers(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	json_t *rows = json_array();

	for (unsigned i = 0; i < shard->managers->len; i++)
		json_array_append_new(rows, describe(shard->topo, shard->managers->pdata[i]));
	return rows;
}
