/* The call "routes". */
#include "control/supervisor/calls.h"
#include "control/supervisor/ethernet.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/tables.h"
#include "topo/lookup.h"

static json_t *describe_routes(const struct fabric *fabric, uint32_t node,
			       const struct switch_tables *tables)
{
	g_autofree struct topo_end *owners =
		ports_by_lid(fabric, fabric->topo->nodes[node].ports[0].subnet);
	json_t *routes = json_array();

	for (size_t lid = 0; lid < tables->size; lid++) {
		if (tables->ports[lid] == ROUTE_NO_PORT)
			continue;

		g_autofree char *label =
			owners[lid].node == TOPO_NONE ? NULL : ports_label(fabric, owners[lid]);

		json_array_append_new(routes, json_pack("{si si ss? sO*}", "lid", (int)lid, "port",
							tables->ports[lid], "destination", label,
							"group", tables_group(tables, lid)));
	}
	return routes;
}

static bool add_router(json_t *switches, const struct fabric *fabric, uint32_t node, GError **error)
{
	json_t *routes = ethernet_describe_routes(fabric, node, error);

	if (routes)
		json_array_append_new(switches, json_pack("{ss si so s[]}", "name",
							  fabric->topo->nodes[node].name, "lid", 0,
							  "routes", routes, "multicast"));
	return routes != NULL;
}

static bool add_switch(json_t *switches, const struct fabric *fabric, uint32_t node, GError **error)
{
	g_autoptr(switch_tables) tables = tables_fetch(fabric, node, error);

	if (!tables)
		return false;
	json_array_append_new(switches,
			      json_pack("{ss si so sO}", "name", fabric->topo->nodes[node].name,
					"lid", ports_lid(fabric, (struct topo_end){ node, 0 }),
					"routes", describe_routes(fabric, node, tables),
					"multicast", tables->multicast));
	return true;
}

json_t *api_routes(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	const struct topo *topo = fabric->topo;
	g_autoptr(json_t) switches = json_array();
	struct topo_end named = { .node = TOPO_NONE };

	if (api_has(call, "switch") && !api_port(call, "switch", &named, error))
		return NULL;
	if (named.node != TOPO_NONE && topo->nodes[named.node].type != TOPO_SWITCH) {
		error_input(error, "%s is not a switch, and only switches have forwarding tables",
			    topo_owner_name(topo, named.node));
		return NULL;
	}
	ports_refresh(fabric);
	for (uint32_t node = 0; node < topo->node_count; node++) {
		bool is_wanted = named.node == TOPO_NONE
					 ? process_check(fabric_process(fabric, node), NULL)
					 : node == named.node;

		if (topo->nodes[node].type == TOPO_SWITCH && is_wanted &&
		    !(topo_switch_is_ethernet(&topo->nodes[node]) ? add_router : add_switch)(
			    switches, fabric, node, error))
			return NULL;
	}
	return json_pack("{sO so*}", "switches", switches, "silent",
			 named.node == TOPO_NONE ? processes_silent(fabric) : NULL);
}
