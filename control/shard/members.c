/* A shard's nodes: making them, making one anew, and following a change of the topology. */
#include "control/api/member.h"
#include "control/assembly/ethernet.h"
#include "control/assembly/nodes.h"
#include "control/shard/interface.h"
#include "topo/successor.h"

void shard_make_member(struct shard *shard, const struct shard_member *member)
{
	struct node *node = assembly_node(shard->topo, member->node, worker_driver(shard->worker));

	worker_adopt(shard->worker, node, member->pool, shard->topo->nodes[member->node].name,
		     member->first_slot);
	shard->nodes[member->node] = node;
}

/* The switch "node", which has no cable in it, becomes as the factory ships it. */
json_t *shard_reset(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	uint32_t node = (uint32_t)member_integer(call->request, "node");
	unsigned i = 0;

	while (shard_node_index(shard, i) != node)
		i++;
	worker_destroy_node(shard->nodes[node]);
	shard_make_member(shard, &g_array_index(shard->plan->members, struct shard_member, i));
	assembly_ethernet_set_up(shard->topo, shard->nodes);
	return NULL;
}

/* Those that go are no host's, and have no cable in them. */
static void follow_members(struct shard *shard, const struct topo_match *change)
{
	GArray *members = shard->plan->members;

	for (unsigned i = members->len; i--;) {
		struct shard_member *member = &g_array_index(members, struct shard_member, i);
		struct node *node = shard->nodes[member->node];

		member->node = change->in_b[member->node];
		if (member->node != TOPO_NONE)
			continue;
		worker_destroy_node(node);
		g_array_remove_index(members, i);
	}
}

static void follow_interfaces(struct shard *shard, const struct topo_match *change)
{
	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		struct interface *interface = shard->interfaces->pdata[i];
		uint32_t host = change->a->nodes[interface->plan->end.node].host;

		interface->plan = change->b->hosts[topo_host_in_b(change, host)].interfaces +
				  (interface->plan - change->a->hosts[host].interfaces);
	}
}

/* The supervisor has read the same "topology", and so numbers the nodes in the same way. */
json_t *shard_follow(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	g_autoptr(topo_succession) change =
		topo_successor(shard->topo, member_optional_text(call->request, "topology"), error);

	if (!change)
		return NULL;
	follow_members(shard, change);
	follow_interfaces(shard, change);
	shard_managers_follow(shard, change);
	shard->nodes = topo_carry_by_node(change, shard->nodes, sizeof(void *));
	shard->hosts = topo_carry_by_host(change, shard->hosts, sizeof(void *));
	shard->rdma_cms = topo_carry_by_host(change, shard->rdma_cms, sizeof(void *));
	shard->devices = topo_carry_by_host(change, shard->devices, sizeof(void *));
	topo_free(shard->topo);
	shard->topo = topo_ref(change->b);
	assembly_ethernet_set_up(shard->topo, shard->nodes);
	return NULL;
}
