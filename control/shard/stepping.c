/* Calls that find packets in a paused shard's queues, and send them on. */
#include "control/debug/sighting.h"
#include "control/shard/internal.h"
#include "dataplane/live/pause.h"

static struct standing find(const struct shard_call *call)
{
	struct port *port = shard_port(call->shard, call->request);

	worker_read_credit(port);
	return sighting_find(port, shard_pointer(call->request, "bytes"));
}

/* The struct standing of the packet with "bytes" at a port. */
json_t *shard_find(struct shard_call *call, GError **error)
{
	const struct standing standing = find(call);

	return shard_encode(&standing, sizeof(standing));
}

/* The "sighting" of the packet that has waited longest at "node" and "port", or else at any. */
json_t *shard_pick(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	const json_t *only = json_object_get(call->request, "node");
	struct sighting oldest = { .standing.since_ps = PS_NEVER };

	for (unsigned i = 0; i < shard->plan->members->len; i++) {
		uint32_t index = shard_node_index(shard, i);

		node_foreach_port(port, shard->nodes[index]) {
			const struct standing standing = sighting_find_oldest(port);

			if (standing.since_ps < oldest.standing.since_ps &&
			    (!only ||
			     asks_for_port(call, (struct topo_end){ index, port->number })))
				sighting_of_queued(&oldest, port, &standing, index);
		}
	}
	if (!oldest.standing.is_found)
		return NULL;
	return json_pack("{so}", "sighting", shard_encode(&oldest, sizeof(oldest)));
}

static bool is_starved(const struct port *port, unsigned vl)
{
	const struct lane *lane = &port->lanes[lane_index(vl)];

	return vl != IB_VL_MANAGEMENT && flow_blocks(lane_head(lane)->size) > lane_credit(lane);
}

/* Has a port send until the packet with "bytes" has left, or its queue cannot move. */
json_t *shard_push(struct shard_call *call, GError **error)
{
	struct port *port = shard_port(call->shard, call->request);
	struct standing standing = find(call);
	unsigned sent = 0;

	for (bool has_sent = true; has_sent && standing.is_found && !is_starved(port, standing.vl);
	     sent += has_sent) {
		has_sent = worker_send_one(port);
		sighting_keep_up(port, &standing);
	}
	worker_come_to_rest(call->shard->worker);
	return json_pack("{si sb sb}", "sent", sent, "has_left", !standing.is_found, "is_starved",
			 standing.is_found && is_starved(port, standing.vl));
}

/* A [port, VL, bytes] for the last packet in each queue that occupies a port's buffer for "vl". */
json_t *shard_occupants(struct shard_call *call, GError **error)
{
	const struct port *input = shard_port(call->shard, call->request);
	json_t *occupants = json_array();

	node_foreach_port(output, input->node)
		for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++) {
			struct standing last = sighting_find_occupant(
				output, vl, input, (unsigned)member_integer(call->request, "vl"));

			if (last.is_found)
				json_array_append_new(occupants,
						      json_pack("[iiI]", last.port, last.vl,
								shard_address(last.bytes)));
		}
	return occupants;
}
