#include "control/supervisor/ethernet.h"

#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"

static bool has_router(const struct process *process)
{
	for (unsigned i = 0; i < process->nodes->len; i++)
		if (topo_switch_is_ethernet(&process->fabric->topo->nodes[g_array_index(
			    process->nodes, uint32_t, i)]))
			return true;
	return false;
}

void ethernet_tell_routes(struct fabric *fabric)
{
	json_t *dark = json_array();
	g_autoptr(json_t) request = json_pack("{ss so}", "call", "route", "dark", dark);

	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		if (!fabric->wires[cable]->is_plugged)
			json_array_append_new(dark, json_integer(cable));
	for (unsigned i = 0; i < fabric->process_count; i++)
		if (fabric->processes[i]->channel && has_router(fabric->processes[i]))
			process_tell(fabric->processes[i], request);
}

/* In the order of their hosts. */
static GPtrArray *list_stations(const struct topo *topo, unsigned *last)
{
	GPtrArray *interfaces = g_ptr_array_new();

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			if (host->interfaces[rail].station)
				g_ptr_array_add(interfaces, &host->interfaces[rail]);
			*last = MAX(*last, host->interfaces[rail].station);
		}
	return interfaces;
}

static json_t *describe_route(const struct fabric *fabric, const struct topo_interface *interface,
			      json_t *group)
{
	g_autofree char *label = ports_label(fabric, interface->end);

	return json_pack("{ss sO ss sO}", "ip", interface_addresses(interface).ipv4, "port",
			 json_array_get(group, 0), "destination", label, "group", group);
}

json_t *ethernet_describe_routes(const struct fabric *fabric, uint32_t node, GError **error)
{
	unsigned last = 0;
	g_autoptr(GPtrArray) interfaces = list_stations(fabric->topo, &last);
	g_autoptr(json_t) groups = process_call(
		fabric_process(fabric, node),
		json_pack("{ss si si}", "call", "ecmp-groups", "node", node, "last", last), error);
	json_t *routes = groups ? json_array() : NULL;

	for (unsigned i = 0; groups && i < interfaces->len; i++) {
		const struct topo_interface *interface = interfaces->pdata[i];
		json_t *group = json_array_get(groups, interface->station);

		if (json_is_array(group))
			json_array_append_new(routes, describe_route(fabric, interface, group));
	}
	return routes;
}

bool ethernet_refuse(const struct fabric *fabric, const char *what, GError **error)
{
	return topo_has_link_layer(fabric->topo, TOPO_INFINIBAND) ||
	       !topo_has_link_layer(fabric->topo, TOPO_ETHERNET) ||
	       error_input(
		       error,
		       "%s is for InfiniBand, and this fabric is Ethernet; `ibemu routes` shows the routes that it has",
		       what);
}

bool ethernet_refuse_manager(const struct topo *topo, uint32_t host, GError **error)
{
	const struct topo_host *plan = &topo->hosts[host];

	for (unsigned rail = 0; rail < plan->interface_count; rail++)
		if (!topo_is_ethernet(topo, plan->interfaces[rail].end))
			return true;
	return error_input(
		error, "%s is only on Ethernet, which has no subnet manager; choose another host",
		plan->name);
}
