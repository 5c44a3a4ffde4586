/* Calls that give a host's ports to a guest, and take them back. */
#include "control/api/member.h"
#include "control/shard/interface.h"
#include "topo/lookup.h"
#include "vm/verbs/ucma/device.h"

static struct interface *interface_at(const struct shard *shard, const struct port *port)
{
	for (unsigned i = 0; i < shard->interfaces->len; i++)
		if (((const struct interface *)shard->interfaces->pdata[i])->port == port)
			return shard->interfaces->pdata[i];
	return NULL;
}

static struct interface *interface_of(const struct shard *shard, uint32_t host, unsigned rail)
{
	struct topo_end end = shard->topo->hosts[host].interfaces[rail].end;

	return interface_at(shard, &shard->nodes[end.node]->ports[end.port]);
}

static bool give(struct shard *shard, struct interface *interface, enum ethernet_kind kind, int fd,
		 GError **error)
{
	interface->has_had_guest = true;

	const struct ethernet_cable_setup setup = {
		.worker = shard->worker,
		.ipoib = interface_ipoib_config(interface),
		.name = interface->plan->name,
		.kind = kind,
		.fd = fd,
		.captures = interface->captures,
	};

	interface_close_tap(shard, interface);
	if (interface->device)
		netns_interface_set_carrier(interface->device, false);
	interface->cable = ethernet_cable_create(&setup, error);
	return interface->cable != NULL;
}

static void take_back(struct shard *shard, struct interface *interface)
{
	g_autoptr(GError) error = NULL;

	if (interface->tap)
		return;
	g_clear_pointer(&interface->cable, ethernet_cable_destroy);
	if (interface->device)
		netns_interface_set_carrier(interface->device, true);
	if (!interface_open_tap(shard, interface, &error))
		node_log(interface->port->node, "%s: %s", interface->plan->name, error->message);
}

json_t *shard_guest_leave(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	uint32_t host = (uint32_t)member_integer(call->request, "host");

	for (unsigned rail = 0; rail < shard->topo->hosts[host].interface_count; rail++) {
		struct interface *interface = interface_of(shard, host, rail);

		take_back(shard, interface);
		ucma_set_ipoib(shard->rdma_cms[host], rail, interface_ipoib(interface));
	}
	verbs_host_give_way(shard->hosts[host], false);
	return NULL;
}

/* It comes with a descriptor of one "kind" for each interface of "host", and returns their MTUs. */
json_t *shard_guest_enter(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	uint32_t host = (uint32_t)member_integer(call->request, "host");
	enum ethernet_kind kind = (enum ethernet_kind)member_integer(call->request, "kind");
	g_autoptr(json_t) mtus = json_array();

	verbs_host_give_way(shard->hosts[host], true);
	for (unsigned rail = 0; rail < call->fds.count; rail++) {
		struct interface *interface = interface_of(shard, host, rail);

		ucma_set_ipoib(shard->rdma_cms[host], rail, NULL);
		if (!give(shard, interface, kind, g_steal_fd(&call->fds.fd[rail]), error))
			return shard_guest_leave(call, NULL);
		json_array_append_new(
			mtus, json_integer(roce_mtu(ethernet_cable_roce(interface->cable))));
	}
	return g_steal_pointer(&mtus);
}

void shard_tap_ethernet(const struct shard *shard, const struct port *port, struct tap *tap,
			unsigned ring, unsigned point)
{
	const struct ethernet_capture capture = { tap, ring, point };
	const struct interface *interface = interface_at(shard, port);

	/* There are none until the fabric has started. */
	if (interface)
		g_array_append_val(interface->captures, capture);
}

void shard_untap_ethernet(const struct shard *shard, const struct tap *tap)
{
	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		GArray *captures = ((struct interface *)shard->interfaces->pdata[i])->captures;

		for (unsigned at = captures->len; at--;)
			if (g_array_index(captures, struct ethernet_capture, at).tap == tap)
				g_array_remove_index(captures, at);
	}
}
