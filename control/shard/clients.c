/* What runs on a shard's adapters from the start: IPoIB on every host port, and rdma_cm. */
#include "control/api/member.h"
#include "control/shard/interface.h"
#include "topo/lookup.h"
#include "topo/speeds.h"
#include "vm/verbs/ucma/device.h"

static void tap_readable(struct watch *watch)
{
	tap_port_readable(owner_of(watch, struct interface, watch)->tap);
}

static void set_mtu(void *context, unsigned mtu)
{
	const struct interface *interface = context;
	g_autoptr(GError) error = NULL;

	if (!netns_interface_set_mtu(interface->device, mtu, &error))
		node_log(interface->port->node, "%s", error->message);
}

static void log_readiness(void *context, bool ready)
{
	const struct interface *interface = context;

	if (port_is_ethernet(interface->port))
		node_log(interface->port->node, "%s is %s", interface->plan->name,
			 ready ? "up" : "down");
	else
		node_log(interface->port->node, "%s %s the broadcast group", interface->plan->name,
			 ready ? "has joined" : "has lost");
}

struct ipoib_config interface_ipoib_config(const struct interface *interface)
{
	struct ipoib_config config = {
		.port = interface->port,
		.pkey = interface->plan->partition ? interface->plan->partition->pkey : 0,
		.ipv4 = { htobe32(interface->plan->ipv4) },
		.link_local = ipoib_link_local_for_guid(interface->port->guid),
		/* Whoever woke the host by seeking it need not wait to ask again. */
		.is_successor = interface->has_had_guest || shard_is_lazy(interface->shard) ||
				interface->shard->plan->is_latecomer,
		.seeks = shard_is_lazy(interface->shard) ? shard_report_sought : NULL,
		.seeks_context = interface->shard,
	};

	memcpy(&config.ipv6, interface->plan->ipv6, sizeof(config.ipv6));
	return config;
}

bool interface_open_tap(struct shard *shard, struct interface *interface, GError **error)
{
	const struct netns_interface *device = interface->device;
	const struct tap_port_config config = {
		.ipoib = interface_ipoib_config(interface),
		.tap_fd = device ? device->tap_fd : -1,
		.context = interface,
		.mtu_changed = device ? set_mtu : NULL,
		.ready_changed = log_readiness,
	};

	interface->tap = tap_port_create(&config);
	assert(interface->tap);
	return !device ||
	       worker_watch(shard->worker, config.tap_fd, WATCH_EDGE, &interface->watch, error);
}

void interface_close_tap(struct shard *shard, struct interface *interface)
{
	if (interface->device)
		worker_unwatch(shard->worker, interface->device->tap_fd, &interface->watch);
	g_clear_pointer(&interface->tap, tap_port_destroy);
}

static unsigned interfaces_of(const struct shard *shard, const struct topo_host *host)
{
	return host->interface_count + (shard->plan->keeper ? host->child_count : 0);
}

static unsigned place_of(const struct shard *shard, const struct topo_interface *plan)
{
	return (unsigned)(plan -
			  shard->topo->hosts[shard->topo->nodes[plan->end.node].host].interfaces);
}

static bool start_interface(struct shard *shard, const struct topo_interface *plan, GError **error)
{
	const struct netns_interface *devices =
		shard->devices[shard->topo->nodes[plan->end.node].host];
	struct interface *interface = g_new(struct interface, 1);

	*interface = (struct interface){
		.shard = shard,
		.plan = plan,
		.device = devices ? &devices[place_of(shard, plan)] : NULL,
		.port = &shard->nodes[plan->end.node]->ports[plan->end.port],
		.watch.ready = tap_readable,
		.captures = g_array_new(false, false, sizeof(struct ethernet_capture)),
	};
	g_ptr_array_add(shard->interfaces, interface);
	/* The kernel would go on sending to neighbours that only the last process knew. */
	if (interface->device && shard->plan->is_latecomer)
		netns_interface_set_carrier(interface->device, true);
	return interface_open_tap(shard, interface, error);
}

/* A port's own interface comes before its children. Those need a namespace. */
static bool start_interfaces(struct shard *shard, const struct topo_host *host, GError **error)
{
	for (unsigned i = 0; i < interfaces_of(shard, host); i++)
		if (!start_interface(shard, &host->interfaces[i], error))
			return false;
	return true;
}

/* Without namespaces, the shim numbers a host's interfaces by rail, after `lo`. */
static unsigned interface_index(const struct interface *interface)
{
	return interface->device ? (unsigned)interface->device->index : 2 + interface->plan->rail;
}

static void start_rdma_cm(struct shard *shard, uint32_t host)
{
	unsigned count = interfaces_of(shard, &shard->topo->hosts[host]);
	g_autofree struct ucma_interface *rails = g_new(struct ucma_interface, count);

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];
		const struct topo_interface *plan = interface->plan;

		if (shard->topo->nodes[plan->end.node].host == host)
			rails[place_of(shard, plan)] = (struct ucma_interface){
				.ipoib = tap_port_ipoib(interface->tap),
				.ipv4_prefix_bits = plan->ipv4_prefix,
				.ipv6_prefix_bits = plan->ipv6_prefix,
				.index = interface_index(interface),
			};
	}
	shard->rdma_cms[host] = ucma_device_add(shard->hosts[host], rails, count);
}

bool shard_start_host(struct shard *shard, uint32_t host, GError **error)
{
	if (!start_interfaces(shard, &shard->topo->hosts[host], error) ||
	    !shard_start_verbs(shard, host, error))
		return false;
	start_rdma_cm(shard, host);
	return true;
}

json_t *shard_start(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;

	for (uint32_t host = 0; !shard_is_lazy(shard) && host < shard->topo->host_count; host++)
		if (shard->nodes[shard->topo->hosts[host].adapters[0]] &&
		    !shard_start_host(shard, host, error))
			break;
	return NULL;
}

static json_t *describe_waiting(const struct shard *shard, struct topo_end end)
{
	return json_pack("{ss sb}", "name", topo_port_name(shard->topo, end).text, "configured",
			 shard->nodes[end.node]->ports[end.port].state >= PORT_ARMED);
}

json_t *shard_progress(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	json_t *managers = shard_managers(call, error), *waiting = json_array();
	const struct topo_interface *sleeper = shard_inactive_sleeper(shard);

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];

		if (!ipoib_is_ready(interface_ipoib(interface)) &&
		    topo_port_links(shard->topo, interface->plan->end))
			json_array_append_new(waiting,
					      describe_waiting(shard, interface->plan->end));
	}
	if (sleeper)
		json_array_append_new(waiting, describe_waiting(shard, sleeper->end));
	return json_pack("{so so}", "managers", managers, "waiting", waiting);
}
