/* In a lazy fabric a host's adapters run from the start, and the rest of it from its first use. */
#include <errno.h>
#include <unistd.h>

#include "control/api/member.h"
#include "control/shard/interface.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

/* If the pipe is full the address is lost, and whoever seeks it asks again. */
void shard_report_sought(void *context, const struct in6_addr *ip)
{
	const struct shard *shard = context;

	if (write(shard->plan->sought_fd, ip, sizeof(*ip)) < 0)
		assert(errno == EAGAIN || errno == EPIPE);
}

/* Each of the "indices" comes with the two descriptors of its interface. */
static void adopt_devices(struct shard_call *call, uint32_t host)
{
	const json_t *indices = json_object_get(call->request, "indices");
	json_t *index;
	size_t i;

	call->shard->devices[host] = g_new(struct netns_interface, json_array_size(indices));
	json_array_foreach(indices, i, index)
		call->shard->devices[host][i] = (struct netns_interface){
			.tap_fd = g_steal_fd(&call->fds.fd[2 * i]),
			.route_fd = g_steal_fd(&call->fds.fd[2 * i + 1]),
			.index = (int)json_integer_value(index),
		};
}

json_t *shard_wake(struct shard_call *call, GError **error)
{
	uint32_t host = (uint32_t)member_integer(call->request, "host");

	adopt_devices(call, host);
	shard_start_host(call->shard, host, error);
	return NULL;
}

/* Whether "host" has an active port on which IPoIB has yet to join its groups. */
json_t *shard_is_joining(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];

		if (shard->topo->nodes[interface->plan->end.node].host ==
			    member_integer(call->request, "host") &&
		    interface_is_joining(interface))
			return json_true();
	}
	return json_false();
}

const struct topo_interface *shard_inactive_sleeper(const struct shard *shard)
{
	for (unsigned i = 0; i < shard->plan->members->len; i++) {
		struct topo_end end = { shard_node_index(shard, i), 1 };
		const struct topo_node *node = &shard->topo->nodes[end.node];

		if (node->host == TOPO_NONE || shard->hosts[node->host])
			continue;
		for (; end.port <= node->port_count; end.port++)
			if (topo_port_links(shard->topo, end) &&
			    shard->nodes[end.node]->ports[end.port].state != PORT_ACTIVE)
				return topo_interface_at(shard->topo, end);
	}
	return NULL;
}
