/* The devices of a shard's hosts, on which programs run verbs. */

#include "control/shard/internal.h"
#include "dataplane/transport/queue_pair.h"
#include "vm/netns/tree.h"
#include "vm/reduce/device.h"
#include "vm/verbs/device/host.h"
#include "vm/verbs/device/program.h"
#include "vm/verbs/protocol.h"
#include "vm/verbs/umad/device.h"

/* `kept` takes what the result points to. */
static struct verbs_adapter_setup describe_adapter(const struct shard *shard, uint32_t node,
						   GPtrArray *kept)
{
	const struct topo_node *plan = &shard->topo->nodes[node];
	const char **interfaces = g_new0(const char *, plan->port_count + 1);

	for (unsigned port = 1; port <= plan->port_count; port++) {
		const struct topo_interface *interface =
			topo_interface_at(shard->topo, (struct topo_end){ node, port });

		interfaces[port] = interface ? interface->name : NULL;
	}
	g_ptr_array_add(kept, interfaces);
	return (struct verbs_adapter_setup){
		.adapter = adapter_of(shard->nodes[node]),
		.name = strrchr(plan->name, '/') + 1,
		.interfaces = interfaces,
	};
}

static struct verbs_host *start_host(struct shard *shard, const struct topo_host *plan,
				     GError **error)
{
	struct verbs_adapter_setup adapters[TOPO_MAX_ADAPTERS];
	g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder =
		g_build_filename(shard->plan->folder, VERBS_HOSTS_FOLDER, plan->name, NULL);
	const struct verbs_host_setup setup = {
		.worker = shard->worker,
		.name = plan->name,
		.folder = folder,
		.adapters = adapters,
		.adapter_count = plan->adapter_count,
		.log = shard_log,
		.context = shard,
	};

	for (unsigned i = 0; i < plan->adapter_count; i++)
		adapters[i] = describe_adapter(shard, plan->adapters[i], kept);

	/* A process that died has left its files. */
	netns_remove_tree(folder);

	struct verbs_host *host = verbs_host_create(&setup, error);

	if (!host)
		return NULL;
	umad_devices_add(host, adapters, plan->adapter_count);
	reduce_device_add(host, adapters, plan->adapter_count);
	return host;
}

bool shard_start_verbs(struct shard *shard, uint32_t host, GError **error)
{
	shard->hosts[host] = start_host(shard, &shard->topo->hosts[host], error);
	return shard->hosts[host] != NULL;
}

static void add_peer(json_t *row, const struct queue_pair *pair, const struct ibv_qp_attr *now)
{
	bool is_connected = pair->setup.type != IBV_QPT_UD && now->ah_attr.dlid;
	ps_t timeout_ps = queue_pair_timeout_ps(pair);
	bool times_out = pair->setup.type == IBV_QPT_RC && timeout_ps != PS_NEVER;

	json_object_set_new(row, "peer_lid",
			    is_connected ? json_integer(now->ah_attr.dlid) : json_null());
	json_object_set_new(row, "peer_qpn",
			    is_connected ? json_integer(now->dest_qp_num) : json_null());
	json_object_set_new(row, "timeout_us",
			    times_out ? json_integer((json_int_t)(timeout_ps / PS_PER_US))
				      : json_null());
}

static void add_row(void *rows, unsigned adapter, const char *device, const struct program *program,
		    const struct queue_pair *pair)
{
	struct ibv_qp_attr now = { 0 };

	queue_pair_query(pair, &now);

	json_t *row = json_pack("{si ss si si ss ss si ss si si}", "adapter", adapter, "device",
				device, "port", pair->qp.port->number, "qpn", pair->qp.number,
				"type", queue_pair_type_name(pair->setup.type), "state",
				queue_pair_state_name(pair->state), "pid", program->pid, "program",
				program->name, "send_psn", now.sq_psn, "receive_psn", now.rq_psn);

	add_peer(row, pair, &now);
	for (enum transport_counter counter = 0; counter < TRANSPORT_COUNTERS; counter++)
		json_object_set_new(row, transport_counter_name[counter],
				    json_integer((json_int_t)pair->counters[counter]));
	json_array_append_new(rows, row);
}

/* A row for each queue pair of the programs on "host". */
json_t *shard_qps(struct shard_call *call, GError **error)
{
	const struct verbs_host *host = call->shard->hosts[member_integer(call->request, "host")];
	json_t *rows = json_array();

	if (host)
		verbs_host_list_queue_pairs(host, add_row, rows);
	return rows;
}
