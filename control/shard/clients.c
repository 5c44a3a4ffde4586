/* What runs on a shard's adapters from the start: IPoIB on every host port, and subnet managers. */
#include "control/assembly/nodes.h"
#include "control/shard/interface.h"
#include "control/sm/sm.h"
#include "topo/lookup.h"
#include "vm/verbs/ucma/device.h"

struct manager {
	struct sm *sm;
	uint32_t subnet;
};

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

	node_log(interface->port->node, "%s %s the broadcast group", interface->plan->name,
		 ready ? "has joined" : "has lost");
}

struct ipoib_config interface_ipoib_config(const struct interface *interface)
{
	struct ipoib_config config = {
		.port = interface->port,
		.ipv4 = { htobe32(interface->plan->ipv4) },
		.link_local = ipoib_link_local_for_guid(interface->port->guid),
		.is_successor = interface->has_had_guest,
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

static bool start_interface(struct shard *shard, const struct topo_interface *plan, GError **error)
{
	const struct netns_keeper *keeper = shard->plan->keeper;
	uint32_t host = shard->topo->nodes[plan->end.node].host;
	struct interface *interface = g_new(struct interface, 1);

	*interface = (struct interface){
		.plan = plan,
		.device = keeper ? &netns_keeper_host(keeper, host)->interfaces[plan->rail] : NULL,
		.port = &shard->nodes[plan->end.node]->ports[plan->end.port],
		.watch.ready = tap_readable,
		.captures = g_array_new(false, false, sizeof(struct ethernet_capture)),
	};
	g_ptr_array_add(shard->interfaces, interface);
	return interface_open_tap(shard, interface, error);
}

static bool start_interfaces(struct shard *shard, uint32_t node, GError **error)
{
	for (unsigned port = 1; port <= shard->topo->nodes[node].port_count; port++) {
		const struct topo_interface *plan =
			topo_interface_at(shard->topo, (struct topo_end){ node, port });

		if (plan && !start_interface(shard, plan, error))
			return false;
	}
	return true;
}

/* Without namespaces, the shim numbers a host's interfaces by rail, after `lo`. */
static unsigned interface_index(const struct interface *interface)
{
	return interface->device ? (unsigned)interface->device->index : 2 + interface->plan->rail;
}

static void start_rdma_cm(struct shard *shard, uint32_t host)
{
	unsigned count = shard->topo->hosts[host].interface_count;
	g_autofree struct ucma_interface *rails = g_new(struct ucma_interface, count);

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];
		const struct topo_interface *plan = interface->plan;

		if (shard->topo->nodes[plan->end.node].host == host)
			rails[plan->rail] = (struct ucma_interface){
				.ipoib = tap_port_ipoib(interface->tap),
				.ipv4_prefix_bits = plan->ipv4_prefix,
				.ipv6_prefix_bits = plan->ipv6_prefix,
				.index = interface_index(interface),
			};
	}
	shard->rdma_cms[host] = ucma_device_add(shard->hosts[host], rails, count);
}

static void start_managers(struct shard *shard, const json_t *settings)
{
	const struct sm_options options = {
		.engine = (enum route_engine)number_at(settings, "engine"),
		.hoq_life_ps = (ps_t)number_at(settings, "hoq_life_ps"),
		.policy = shard->topo->sm.policy,
	};

	for (uint32_t subnet = 0; subnet < shard->topo->subnet_count; subnet++) {
		struct topo_end end = assembly_manager_port(shard->topo, subnet);

		if (end.node == TOPO_NONE || !shard->nodes[end.node])
			continue;

		struct manager manager = {
			sm_create(&shard->nodes[end.node]->ports[end.port], &options), subnet
		};

		g_ptr_array_add(shard->managers, g_memdup2(&manager, sizeof(manager)));
	}
}

json_t *shard_start(struct shard_call *call, GError **error)
{
	struct shard *shard = call->shard;
	const json_t *manager = json_object_get(call->request, "manager");

	for (unsigned i = 0; i < shard->plan->nodes->len; i++)
		if (!start_interfaces(shard, shard_node_index(shard, i), error))
			return NULL;
	if (!shard_start_verbs(shard, error))
		return NULL;
	for (uint32_t host = 0; host < shard->topo->host_count; host++)
		if (shard->hosts[host])
			start_rdma_cm(shard, host);
	if (manager)
		start_managers(shard, manager);
	return NULL;
}

static json_t *describe_manager(const struct manager *manager)
{
	struct sm_status status = sm_status(manager->sm);

	return json_pack("{si sb sb ss so si}", "subnet", manager->subnet, "up", status.is_up,
			 "sweeping", status.is_sweeping, "routing",
			 route_engine_name(status.engine), "notice", channel_text(status.notice),
			 "silent_ports", status.silent_ports);
}

static json_t *describe_waiting(const struct shard *shard, const struct interface *interface)
{
	return json_pack("{ss sb}", "name", topo_port_name(shard->topo, interface->plan->end).text,
			 "configured", interface->port->state >= PORT_ARMED);
}

json_t *shard_progress(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	json_t *managers = json_array(), *waiting = json_array();

	for (unsigned i = 0; i < shard->managers->len; i++)
		json_array_append_new(managers, describe_manager(shard->managers->pdata[i]));
	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];

		if (!ipoib_is_ready(interface_ipoib(interface)))
			json_array_append_new(waiting, describe_waiting(shard, interface));
	}
	return json_pack("{so so}", "managers", managers, "waiting", waiting);
}

static void add_ipoib_counters(json_t *row, const uint64_t *counters)
{
	json_t *drops = json_object();

	for (enum ipoib_counter counter = 0; counter < IPOIB_COUNTER_COUNT; counter++) {
		bool is_drop = ipoib_counter_is_drop(counter);

		if (!is_drop || counters[counter])
			json_object_set_new(is_drop ? drops : row, ipoib_counter_info[counter].name,
					    json_integer((json_int_t)counters[counter]));
	}
	json_object_set_new(row, "drops", drops);
}

static json_t *describe_interface(const struct shard *shard, struct interface *interface,
				  bool reset, GError **error)
{
	uint64_t *counters = ipoib_counters(interface_ipoib(interface));
	uint64_t dropped = 0;

	if (interface->device && !netns_interface_tx_dropped(interface->device, &dropped, error))
		return NULL;

	json_t *row = json_pack("{ss ss sI}", "node",
				topo_owner_name(shard->topo, interface->plan->end.node),
				"interface", interface->plan->name, "kernel_tx_dropped",
				(json_int_t)(dropped - interface->kernel_dropped_before));

	add_ipoib_counters(row, counters);
	if (reset) {
		memset(counters, 0, IPOIB_COUNTER_COUNT * sizeof(*counters));
		interface->kernel_dropped_before = dropped;
	}
	return row;
}

/* The counters of the interfaces on "node". One that a user has deleted is left out. */
json_t *shard_interfaces(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	bool reset = json_is_true(json_object_get(call->request, "reset"));
	json_t *rows = json_array();

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		struct interface *interface = shard->interfaces->pdata[i];

		if (asks_for_port(call, interface->plan->end))
			json_array_append_new(rows,
					      describe_interface(shard, interface, reset, NULL));
	}
	return rows;
}
