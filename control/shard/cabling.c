/* Calls that put cables into a shard's ports, and taps on its cables. */
#include "control/shard/internal.h"

/* "doorbells" lists neighbours, and each comes with its eventfd. */
json_t *shard_meet(struct shard_call *call, GError **error)
{
	json_t *address;
	size_t i;

	json_array_foreach(json_object_get(call->request, "doorbells"), i, address)
		worker_meet(call->shard->worker, (void *)(uintptr_t)json_integer_value(address),
			    g_steal_fd(&call->fds.fd[i]));
	return NULL;
}

json_t *shard_plug(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	size_t size;
	g_autofree struct shard_plug *plugs = (struct shard_plug *)g_base64_decode(
		member_optional_text(call->request, "plugs"), &size);

	for (const struct shard_plug *each = plugs; each < plugs + size / sizeof(*plugs); each++)
		worker_plug(shard->worker, &shard->nodes[each->end.node]->ports[each->end.port],
			    &each->plug);
	return NULL;
}

json_t *shard_unplug(struct shard_call *call, GError **error)
{
	json_t *end;
	size_t i;

	json_array_foreach(json_object_get(call->request, "ports"), i, end) {
		struct port *port = shard_port(call->shard, end);

		worker_unplug(port);
		node_log(port->node, "the link on port %u is down", port->number);
	}
	return NULL;
}

json_t *shard_tap(struct shard_call *call, GError **error)
{
	struct tap *tap = tap_attach(call->fds.fd, error);
	json_t *point;
	size_t i;

	if (!tap)
		return NULL;
	call->shard->taps[member_integer(call->request, "number")] = tap;
	json_array_foreach(json_object_get(call->request, "points"), i, point) {
		unsigned ring = (unsigned)member_integer(call->request, "ring");
		unsigned number = (unsigned)member_integer(point, "point");

		if (member_is_true(point, "ethernet"))
			shard_tap_ethernet(call->shard, shard_port(call->shard, point), tap, ring,
					   number);
		else
			worker_tap(call->shard->worker, (unsigned)member_integer(point, "slot"),
				   tap, ring, number);
	}
	return NULL;
}

json_t *shard_untap(struct shard_call *call, GError **error)
{
	struct tap *tap =
		g_steal_pointer(&call->shard->taps[member_integer(call->request, "number")]);

	if (tap) {
		worker_untap(call->shard->worker, tap);
		shard_untap_ethernet(call->shard, tap);
		tap_detach(tap);
	}
	return NULL;
}
