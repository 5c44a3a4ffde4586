#include "control/supervisor/ports.h"

#include <arpa/inet.h>

#include "control/supervisor/process.h"
#include "topo/gateways.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

static void mark_down(const struct process *process)
{
	const struct fabric *fabric = process->fabric;

	for (unsigned i = 0; i < process->nodes->len; i++) {
		uint32_t node = g_array_index(process->nodes, uint32_t, i);

		for (unsigned port = 0; port <= fabric->topo->nodes[node].port_count; port++)
			fabric->placements[node].ports[port].state = PORT_DOWN;
	}
}

void ports_refresh(struct fabric *fabric)
{
	g_autoptr(json_t) results = processes_call(fabric, json_pack("{ss}", "call", "ports"));
	json_t *rows, *row;
	size_t process, i;

	json_array_foreach(results, process, rows) {
		mark_down(fabric->processes[process]);
		json_array_foreach(rows, i, row) {
			int node = 0, port = 0, state = 0, lid = 0, lmc = 0, speed = 0, width = 0;

			json_unpack(row, "[iiiiiii]", &node, &port, &state, &lid, &lmc, &speed,
				    &width);
			fabric->placements[node].ports[port] =
				(struct port_view){ (enum port_state)state,
						    (uint16_t)lid,
						    (uint8_t)lmc,
						    { (enum link_speed)speed, (unsigned)width } };
		}
	}
}

uint16_t ports_lid(const struct fabric *fabric, struct topo_end end)
{
	if (fabric->topo->nodes[end.node].type == TOPO_SWITCH)
		end.port = 0;
	return ports_view(fabric, end)->lid;
}

uint16_t ports_shown_lid(const struct fabric *fabric, struct topo_end end)
{
	return topo_is_ethernet(fabric->topo, end) ? 0 : ports_lid(fabric, end);
}

struct topo_end *ports_by_lid(const struct fabric *fabric, uint32_t subnet)
{
	const struct topo *topo = fabric->topo;
	struct topo_end *owners = g_new(struct topo_end, IB_LID_UNICAST_MAX + 1);

	for (unsigned lid = 0; lid <= IB_LID_UNICAST_MAX; lid++)
		owners[lid] = (struct topo_end){ .node = TOPO_NONE };
	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++) {
		unsigned last = topo->nodes[end.node].type == TOPO_SWITCH
					? 0
					: topo->nodes[end.node].port_count;

		for (end.port = last ? 1 : 0; end.port <= last; end.port++) {
			const struct port_view *view = ports_view(fabric, end);
			unsigned lid_end =
				MIN(view->lid + (1u << view->lmc), IB_LID_UNICAST_MAX + 1);

			if (view->lid && topo_port_at(topo, end)->subnet == subnet)
				for (unsigned lid = view->lid; lid < lid_end; lid++)
					owners[lid] = end;
		}
	}
	return owners;
}

char *ports_label(const struct fabric *fabric, struct topo_end end)
{
	const struct topo *topo = fabric->topo;
	uint32_t host = topo->nodes[end.node].host;

	if (host != TOPO_NONE && topo->hosts[host].interface_count > 1)
		return g_strdup(topo_port_name(topo, end).text);
	return g_strdup(topo_owner_name(topo, end.node));
}

char *ports_name_lid(struct fabric *fabric, const char *name, GError **error)
{
	char *rest;
	uint64_t lid = g_ascii_strtoull(name, &rest, 10);

	if (!g_ascii_isdigit(*name) || (*rest && *rest != ':') ||
	    topo_find_node(fabric->topo, name, NULL) != TOPO_NONE)
		return g_strdup(name);
	ports_refresh(fabric);
	for (uint32_t subnet = 0; lid <= IB_LID_UNICAST_MAX && subnet < fabric->topo->subnet_count;
	     subnet++) {
		g_autofree struct topo_end *owners = ports_by_lid(fabric, subnet);
		struct topo_end owner = owners[lid];

		if (owner.node == TOPO_NONE || topo_is_ethernet(fabric->topo, owner))
			continue;
		if (owner.port && !*rest)
			return g_strdup(topo_port_name(fabric->topo, owner).text);
		return g_strconcat(fabric->topo->nodes[owner.node].name, rest, NULL);
	}
	error_input(error, "no port has LID %.*s; `ibemu status` lists them", (int)(rest - name),
		    name);
	return NULL;
}

static bool check_active(const struct fabric *fabric, struct topo_end end, GError **error)
{
	const struct port_view *view = ports_view(fabric, end);
	struct topo_port_name name = topo_port_name(fabric->topo, end);

	if (view->state == PORT_ACTIVE && ports_lid(fabric, end))
		return true;

	uint32_t cable = topo_port_at(fabric->topo, end)->cable;
	g_autofree char *why = cable == TOPO_NONE ? NULL : topo_why_no_link(fabric->topo, cable);

	if (why)
		return error_failed(error, "the link of %s is down, with %s", name.text, why);
	if (view->state == PORT_DOWN)
		return error_failed(error, "the link of %s is down; see `ibemu status`", name.text);
	if (topo_is_ethernet(fabric->topo, end))
		return error_failed(error, "%s has no IP address; on Ethernet, only hosts have one",
				    name.text);
	if (!fabric->options.manager)
		return error_failed(error,
				    "no subnet manager is running, so %s is not active; "
				    "`ibemu sm start HOST` starts one",
				    name.text);
	return error_failed(error, "no subnet manager has activated %s; see `ibemu logs`",
			    name.text);
}

bool ports_check_path(const struct fabric *fabric, struct topo_end source,
		      struct topo_end destination, GError **error)
{
	const struct topo *topo = fabric->topo;

	if (!check_active(fabric, source, error) || !check_active(fabric, destination, error))
		return false;

	g_autoptr(GArray) legs = topo_ip_path(topo, source, destination);

	if (legs->len > 1)
		return error_failed(
			error,
			"%s and %s are in different subnets, and RDMA does not cross the gateway %s; only IP does, as with `ibemu exec %s -- ping %s`",
			topo_port_name(topo, source).text, topo_port_name(topo, destination).text,
			topo_owner_name(topo, g_array_index(legs, struct topo_leg, 0).to.node),
			topo_owner_name(topo, source.node),
			topo_owner_name(topo, destination.node));
	return topo_port_at(topo, source)->subnet == topo_port_at(topo, destination)->subnet ||
	       error_failed(error, "%s and %s are in different subnets, and no switch joins them",
			    topo_port_name(topo, source).text,
			    topo_port_name(topo, destination).text);
}

struct address_texts interface_addresses(const struct topo_interface *interface)
{
	struct address_texts texts;
	be32_t ipv4 = htobe32(interface->ipv4);

	inet_ntop(AF_INET, &ipv4, texts.ipv4, sizeof(texts.ipv4));
	inet_ntop(AF_INET6, interface->ipv6, texts.ipv6, sizeof(texts.ipv6));
	return texts;
}

GArray *ports_find(struct fabric *fabric, const char *typed, GError **error)
{
	g_autofree char *name = typed ? ports_name_lid(fabric, typed, error) : NULL;

	if (!typed)
		error_input(error, "a port's name must be a string");
	return name ? topo_find_ports(fabric->topo, name, error) : NULL;
}

bool ports_resolve(void *context, const char *name, GArray *lids, GError **error)
{
	struct fabric *fabric = context;
	g_autoptr(GArray) ends = ports_find(fabric, name, error);

	for (unsigned i = 0; ends && i < ends->len; i++) {
		struct topo_end end = g_array_index(ends, struct topo_end, i);
		uint16_t base = ports_lid(fabric, end);
		const struct topo_interface *interface = topo_interface_at(fabric->topo, end);

		if (interface && interface->station) {
			g_array_append_val(lids, interface->ipv4);
			continue;
		}
		if (!base)
			return error_input(error, "%s has no LID yet", name);
		for (unsigned low = 0; low < 1u << ports_view(fabric, end)->lmc; low++)
			g_array_append_vals(lids, &(uint32_t){ base + low }, 1);
		if (fabric->topo->nodes[end.node].type == TOPO_SWITCH)
			break;
	}
	return ends != NULL;
}
