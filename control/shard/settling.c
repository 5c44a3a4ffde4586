/* What a subnet manager has yet to see to, among a shard's nodes. */
#include "control/shard/interface.h"
#include "dataplane/switch/switch.h"

static bool awaits_activation(const struct port *port)
{
	return port->state == PORT_INIT || port->state == PORT_ARMED;
}

static void add_port(json_t *ports, uint32_t node, unsigned port)
{
	json_array_append_new(ports, json_pack("[ii]", node, port));
}

static void add_node(json_t *ports, uint32_t index, struct node *node)
{
	if (node->type == NODE_SWITCH && switch_of(node)->port_state_changed)
		add_port(ports, index, 0);
	node_foreach_port(port, node)
		if (awaits_activation(port))
			add_port(ports, index, port->number);
}

/* The "managers", and the [node, port] of each of the "ports" that wait for one. */
json_t *shard_unsettled(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	json_t *ports = json_array();

	for (unsigned i = 0; i < shard->plan->members->len; i++)
		add_node(ports, shard_node_index(shard, i),
			 shard->nodes[shard_node_index(shard, i)]);
	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];

		if (interface_is_joining(interface))
			add_port(ports, interface->plan->end.node, interface->plan->end.port);
	}
	return json_pack("{so so}", "managers", shard_managers(call, error), "ports", ports);
}
