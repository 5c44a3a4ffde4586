/* The calls "summary" and "status". */
#include <inttypes.h>
#include <unistd.h>

#include "control/assembly/ethernet_report.h"
#include "control/assembly/networks.h"
#include "control/assembly/nodes.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/guest.h"
#include "control/supervisor/managers.h"
#include "control/supervisor/ports.h"
#include "dataplane/live/clock.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

static const char *const state_names[] = {
	[PORT_DOWN] = "down",
	[PORT_INIT] = "init",
	[PORT_ARMED] = "init",
	[PORT_ACTIVE] = "active",
};

static json_t *describe_fabric(const struct fabric *fabric)
{
	return json_pack("{ss so si}", "name", fabric->options.name, "topology",
			 channel_text(fabric->options.source), "supervisor_pid", getpid());
}

json_t *api_summary(struct api_call *call, GError **error)
{
	const struct fabric *fabric = call->fabric;
	json_t *summary = describe_fabric(fabric);

	json_object_update_new(
		summary, json_pack("{si si sI}", "switches", fabric->topo->switch_count, "hosts",
				   fabric->topo->host_count, "uptime_s",
				   (json_int_t)(clock_elapsed_ps(fabric->origin_ns) / PS_PER_S)));
	return summary;
}

static json_t *describe_port(const struct fabric *fabric, struct topo_end end)
{
	const struct topo_interface *interface = topo_interface_at(fabric->topo, end);
	const struct address_texts addresses =
		interface ? interface_addresses(interface) : (struct address_texts){ 0 };
	g_autofree char *guid =
		g_strdup_printf("0x%016" PRIx64, topo_port_at(fabric->topo, end)->guid);

	return json_pack("{ss ss si ss? ss? ss? ss}", "name",
			 topo_port_name(fabric->topo, end).text, "guid", guid, "lid",
			 ports_shown_lid(fabric, end), "ip", interface ? addresses.ipv4 : NULL,
			 "ipv6", interface ? addresses.ipv6 : NULL, "interface",
			 interface ? interface->name : NULL, "state",
			 state_names[ports_view(fabric, end)->state]);
}

const char *status_node_state(const struct fabric *fabric, uint32_t node)
{
	if (!fabric_node_is_on(fabric, node))
		return "dead";
	return fabric_process(fabric, node)->is_late ? "unresponsive" : "running";
}

static json_t *describe_node(const struct fabric *fabric, uint32_t node, const char *type,
			     json_t *ports)
{
	return json_pack("{ss ss si ss so}", "name", topo_owner_name(fabric->topo, node), "type",
			 type, "pid", fabric_process(fabric, node)->pid, "state",
			 status_node_state(fabric, node), "ports", ports);
}

/* The interfaces of the partitions other than the default one. */
static json_t *describe_children(const struct fabric *fabric)
{
	const struct topo *topo = fabric->topo;
	json_t *rows = json_array();

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned i = 0; !fabric->options.no_netns && i < host->child_count; i++) {
			const struct topo_interface *child =
				&host->interfaces[host->interface_count + i];
			const struct address_texts addresses = interface_addresses(child);

			json_array_append_new(
				rows, json_pack("{ss so ss ss ss}", "host", host->name, "partition",
						channel_text(child->partition->name), "interface",
						child->name, "ip", addresses.ipv4, "ipv6",
						addresses.ipv6));
		}
	return rows;
}

static json_t *describe_nodes(const struct fabric *fabric)
{
	const struct topo *topo = fabric->topo;
	json_t *nodes = json_array();

	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++)
		if (topo->nodes[end.node].type == TOPO_SWITCH)
			json_array_append_new(
				nodes, describe_node(fabric, end.node, "switch",
						     json_pack("[o]", describe_port(fabric, end))));
	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++) {
		json_t *ports = json_array();

		for (unsigned rail = 0; rail < host->interface_count; rail++)
			json_array_append_new(ports,
					      describe_port(fabric, host->interfaces[rail].end));
		json_array_append_new(nodes,
				      describe_node(fabric, host->adapters[0], "host", ports));
	}
	return nodes;
}

static_assert((int)TOPO_FDR10 == LINK_FDR10 && (int)TOPO_XDR == LINK_XDR,
	      "speeds are in one order");

/* One that is down shows what its cable could do. */
json_t *status_describe_link(const struct fabric *fabric, uint32_t index)
{
	const struct topo_cable *cable = &fabric->topo->cables[index];
	enum port_state state = MIN(ports_view(fabric, cable->ends[0])->state,
				    ports_view(fabric, cable->ends[1])->state);
	struct link_rate rate = state == PORT_DOWN ? assembly_link(cable).rate
						   : ports_view(fabric, cable->ends[0])->rate;
	const struct topo_link link = { .speed = (enum topo_speed)rate.speed,
					.width = rate.width,
					.is_ethernet = cable->link.is_ethernet };
	g_autofree char *why = topo_why_no_link(fabric->topo, index);

	return json_pack("{ss ss ss ss ss*}", "a",
			 topo_port_name(fabric->topo, cable->ends[0]).text, "b",
			 topo_port_name(fabric->topo, cable->ends[1]).text, "state",
			 state_names[state], "speed", topo_link_name(&link).text, "reason", why);
}

json_t *api_status(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	json_t *status = describe_fabric(fabric), *links = json_array();

	ports_refresh(fabric);
	managers_describe(fabric, status);
	assembly_report_link_layer(status, fabric->topo);
	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		json_array_append_new(links, status_describe_link(fabric, cable));
	json_object_set_new(status, "nodes", describe_nodes(fabric));
	json_object_set_new(status, "partitions", describe_children(fabric));
	json_object_set_new(status, "links", links);
	json_object_set_new(status, "guests", guests_describe(fabric));
	assembly_describe_networks(fabric->topo, status);
	return status;
}
