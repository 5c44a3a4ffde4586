/* The call "counters". */
#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

/* Adds the rows that a shard's call `kind` has for one port, or with -1 for a whole node. */
static bool add_rows(json_t *rows, const struct api_call *call, const char *kind, uint32_t node,
		     int port, GError **error)
{
	json_t *request = json_pack("{ss si si sb}", "call", kind, "node", node, "port", port,
				    "reset", api_flag(call, "reset"));
	g_autoptr(json_t) more = process_call(fabric_process(call->fabric, node), request, error);

	return more && json_array_extend(rows, more) == 0;
}

/* A host's name stands for all its adapters. */
static bool is_named(const struct topo *topo, uint32_t node, uint32_t named, const char *name)
{
	uint32_t host = topo->nodes[named].host;

	return node == named || (host != TOPO_NONE && topo->nodes[node].host == host &&
				 !g_ascii_strcasecmp(name, topo->hosts[host].name));
}

json_t *api_counters(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	g_autofree char *name = NULL;
	struct topo_end named = { .node = TOPO_NONE };
	json_t *ports = json_array(), *interfaces = json_array(), *guests = json_array();
	g_autoptr(json_t) result =
		json_pack("{so so so}", "ports", ports, "interfaces", interfaces, "guests", guests);

	if (api_has(call, "node") && !((name = api_node_name(call, "node", error)) &&
				       topo_find_port(topo, name, &named, error)))
		return NULL;

	int port = name && strchr(name, ':') ? (int)named.port : -1;

	ports_refresh(call->fabric);
	for (uint32_t node = 0; node < topo->node_count; node++) {
		/* A silent process fails the call only if it was asked for. */
		if (name ? !is_named(topo, node, named.node, name)
			 : !process_check(fabric_process(call->fabric, node), NULL))
			continue;
		if (!add_rows(ports, call, "counters", node, port, error))
			return NULL;

		uint32_t host = topo->nodes[node].host;

		if (host != TOPO_NONE &&
		    (!add_rows(interfaces, call, "interfaces", node, port, error) ||
		     (call->fabric->guests[host] &&
		      !add_rows(guests, call, "guest-ports", node, port, error))))
			return NULL;
	}
	if (!name)
		json_object_set_new(result, "silent", processes_silent(call->fabric));
	return g_steal_pointer(&result);
}
