/* Calls that read a shard's queues and load. A large fabric has too many records for JSON. */
#include "control/debug/vitals.h"

#include "control/shard/internal.h"
#include "dataplane/live/pause.h"

static json_t *encode(GArray *records)
{
	return shard_encode(records->data,
			    (size_t)records->len * g_array_get_element_size(records));
}

/* A struct port_load for each port that has a cable in it, in base64. */
json_t *shard_load(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct port_load));

	for (unsigned i = 0; i < shard->plan->members->len; i++) {
		uint32_t index = shard_node_index(shard, i);

		node_foreach_port(port, shard->nodes[index]) {
			const struct port_load load = vitals_load(port, index);

			if (shard->topo->nodes[index].ports[port->number].cable != TOPO_NONE)
				g_array_append_val(loads, load);
		}
	}
	return encode(loads);
}

/* Each kind of record in base64, of "node" or else of all. */
json_t *shard_vitals(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	const json_t *only = json_object_get(call->request, "node");
	json_t *reply = json_array();
	struct vitals vitals;

	vitals_init(&vitals);
	for (unsigned i = 0; i < shard->plan->members->len; i++) {
		uint32_t index = shard_node_index(shard, i);

		if (only && json_integer_value(only) != index)
			continue;
		node_foreach_port(port, shard->nodes[index])
			worker_read_credit(port);
		vitals_add_node(&vitals, shard->nodes[index], index);
	}
	for (enum vitals_kind kind = 0; kind < VITALS_KINDS; kind++)
		json_array_append_new(reply, encode(vitals.records[kind]));
	vitals_clear(&vitals);
	return reply;
}
