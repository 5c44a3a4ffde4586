/* Calls that read the counters of a host's IPoIB interfaces, and of its guest's RoCE ports. */
#include "control/shard/interface.h"
#include "topo/lookup.h"

/* A drop goes under "drops", and only if there has been one. */
static void add_counter(json_t *row, json_t *drops, const char *name, bool is_drop, uint64_t count)
{
	if (!is_drop || count)
		json_object_set_new(is_drop ? drops : row, name, json_integer((json_int_t)count));
}

static void add_ipoib_counters(json_t *row, const uint64_t *counters)
{
	json_t *drops = json_object();

	for (enum ipoib_counter counter = 0; counter < IPOIB_COUNTER_COUNT; counter++)
		add_counter(row, drops, ipoib_counter_info[counter].name,
			    ipoib_counter_is_drop(counter), counters[counter]);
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
	bool reset = member_is_true(call->request, "reset");
	json_t *rows = json_array();

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		struct interface *interface = shard->interfaces->pdata[i];

		if (asks_for_port(call, interface->plan->end))
			json_array_append_new(rows,
					      describe_interface(shard, interface, reset, NULL));
	}
	return rows;
}

static json_t *describe_roce_port(const struct shard *shard, const struct interface *interface,
				  bool reset)
{
	uint64_t *counters = roce_counters(ethernet_cable_roce(interface->cable));
	json_t *drops = json_object();
	json_t *row = json_pack("{ss ss sb}", "node",
				topo_owner_name(shard->topo, interface->plan->end.node),
				"interface", interface->plan->name, "connected",
				ethernet_cable_is_connected(interface->cable));

	for (enum roce_counter counter = 0; counter < ROCE_COUNTER_COUNT; counter++)
		add_counter(row, drops, roce_counter_info[counter].name,
			    roce_counter_is_drop(counter), counters[counter]);
	json_object_set_new(row, "drops", drops);
	if (reset)
		memset(counters, 0, ROCE_COUNTER_COUNT * sizeof(*counters));
	return row;
}

/* The RoCE ports on "node", with their counters. */
json_t *shard_guest_ports(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	bool reset = member_is_true(call->request, "reset");
	json_t *rows = json_array();

	for (unsigned i = 0; i < shard->interfaces->len; i++) {
		const struct interface *interface = shard->interfaces->pdata[i];

		if (interface->cable && asks_for_port(call, interface->plan->end))
			json_array_append_new(rows, describe_roce_port(shard, interface, reset));
	}
	return rows;
}
