/* The call "qps". */
#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

/* The host that has a LID, in the subnet of the port `near`; NULL if none has. */
static const char *host_with_lid(const struct fabric *fabric, struct topo_end near, unsigned lid)
{
	const struct topo *topo = fabric->topo;

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			const struct topo_interface *interface = &host->interfaces[rail];
			const struct port_view *view = ports_view(fabric, interface->end);

			if (interface->subnet == topo_port_at(topo, near)->subnet && view->lid &&
			    !((lid ^ view->lid) >> view->lmc))
				return host->name;
		}
	}
	return NULL;
}

/* A shard knows the peer only by its LID. */
static json_t *with_names(const struct fabric *fabric, const struct topo_host *host, json_t *row)
{
	const struct topo_end near = {
		host->adapters[member_integer(row, "adapter")],
		(unsigned)member_integer(row, "port"),
	};
	unsigned lid = (unsigned)member_integer(row, "peer_lid");
	json_t *named = json_pack("{ss ss?}", "host", host->name, "peer",
				  lid ? host_with_lid(fabric, near, lid) : NULL);

	json_object_update(named, row);
	json_object_del(named, "adapter");
	if (topo_is_ethernet(fabric->topo, near))
		json_object_set_new(named, "peer_lid", json_null());
	return named;
}

static bool add_rows(json_t *rows, struct fabric *fabric, uint32_t index, GError **error)
{
	const struct topo_host *host = &fabric->topo->hosts[index];
	g_autoptr(json_t) found =
		process_call(fabric_host_process(fabric, index),
			     json_pack("{ss si}", "call", "qps", "host", index), error);
	json_t *row;
	size_t i;

	json_array_foreach(found, i, row)
		json_array_append_new(rows, with_names(fabric, host, row));
	return found != NULL;
}

json_t *api_qps(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	const struct topo *topo = fabric->topo;
	json_t *rows = json_array();
	g_autoptr(json_t) result = json_pack("{so}", "qps", rows);
	uint32_t named = TOPO_NONE;

	if (api_has(call, "host") && !api_host(call, "host", &named, error))
		return NULL;
	ports_refresh(fabric);
	for (uint32_t host = 0; host < topo->host_count; host++) {
		/* A dead process has no queue pairs, which is an error only if it was asked for. */
		if (named != TOPO_NONE ? host != named
				       : !fabric_host_process(fabric, host)->channel)
			continue;
		if (!add_rows(rows, fabric, host, error))
			return NULL;
	}
	return g_steal_pointer(&result);
}
