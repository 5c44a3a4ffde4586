#include "topo/networks.h"

#include "topo/draft.h"
#include "topo/link_layers.h"
#include "topo/names.h"
#include "topo/speeds.h"

void topo_network_free(void *data)
{
	struct topo_network *network = data;

	g_free(network->name);
	g_free(network->sm.routing);
	g_array_unref(network->sm.standbys);
	g_free(network);
}

struct topo_network *topo_network_by_name(const struct topo *topo, const char *name)
{
	for (unsigned i = 0; i < topo->networks->len; i++) {
		struct topo_network *network = topo->networks->pdata[i];

		if (topo_same_name(network->name, name))
			return network;
	}
	return NULL;
}

const struct topo_network *topo_find_network(const struct topo *topo, const char *name,
					     GError **error)
{
	const struct topo_network *found = topo_network_by_name(topo, name);
	g_autofree const char **names = g_new0(const char *, topo->networks->len + 1);

	for (unsigned i = 0; i < topo->networks->len; i++)
		names[i] = ((const struct topo_network *)topo->networks->pdata[i])->name;
	if (!names[0])
		topo_fail(error, "the topology names no subnets; list them under 'subnets'");
	else if (!found)
		topo_fail_unknown(error, "subnet", name, names);
	return found;
}

struct topo_network *topo_add_network(struct topo *topo, const char *name, GError **error)
{
	if (!topo_check_name(name, error))
		return NULL;
	if (topo_network_by_name(topo, name)) {
		topo_fail(error, "there are two subnets named %s; rename one", name);
		return NULL;
	}
	if (topo->networks->len == TOPO_MAX_NETWORKS) {
		topo_fail(error, "there are more than %d subnets; join some", TOPO_MAX_NETWORKS);
		return NULL;
	}

	struct topo_network *network = g_new(struct topo_network, 1);

	*network = (struct topo_network){
		.name = g_strdup(name),
		.first_ip_subnet = TOPO_NONE,
		.sm = { .host = TOPO_NONE,
			.priority = TOPO_NONE,
			.standbys = g_array_new(false, false, sizeof(struct topo_standby)) },
	};
	g_ptr_array_add(topo->networks, network);
	return network;
}

/* Notes in `owners` the network of each subnet that has a port in one. */
static bool claim_subnets(const struct topo *topo, struct topo_network **owners, GError **error)
{
	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++) {
		for (end.port = 0; end.port <= topo->nodes[end.node].port_count; end.port++) {
			const struct topo_port *port = topo_port_at(topo, end);

			if (!port->network || port->subnet == TOPO_NONE)
				continue;
			if (owners[port->subnet] && owners[port->subnet] != port->network)
				return topo_fail(
					error,
					"cables between switches join the subnets %s and %s, so they are one; join them by a host under 'gateways' instead",
					owners[port->subnet]->name, port->network->name);
			owners[port->subnet] = port->network;
		}
	}
	return true;
}

static struct topo_network *add_unnamed(struct topo *topo, GError **error)
{
	char name[sizeof("subnet4294967295")];
	unsigned number = 0;

	do
		g_snprintf(name, sizeof(name), "subnet%u", ++number);
	while (topo_network_by_name(topo, name));
	return topo_add_network(topo, name, error);
}

static bool name_the_rest(struct topo *topo, struct topo_network **owners, GError **error)
{
	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			uint32_t subnet = host->interfaces[rail].subnet;

			if (subnet != TOPO_NONE && !owners[subnet] &&
			    !(owners[subnet] = add_unnamed(topo, error)))
				return false;
		}
	}
	return true;
}

bool topo_wants_networks(const struct topo *topo)
{
	for (uint32_t host = 0; host < topo->host_count; host++)
		if (topo->hosts[host].is_gateway)
			return true;
	return topo->networks->len > 0;
}

bool topo_spread_networks(struct topo *topo, GError **error)
{
	if (!topo_wants_networks(topo))
		return true;

	g_autofree struct topo_network **owners =
		g_new0(struct topo_network *, topo->subnet_count + 1);

	if (!claim_subnets(topo, owners, error) || !name_the_rest(topo, owners, error))
		return false;
	for (struct topo_node *node = topo->nodes; node < topo->nodes + topo->node_count; node++)
		for (struct topo_port *port = node->ports; port <= node->ports + node->port_count;
		     port++)
			if (port->subnet != TOPO_NONE)
				port->network = owners[port->subnet];
	return true;
}

struct topo_end topo_host_port(const struct topo *topo, uint32_t host, uint32_t subnet)
{
	for (unsigned i = 0; host != TOPO_NONE && i < topo->hosts[host].interface_count; i++) {
		const struct topo_interface *interface = &topo->hosts[host].interfaces[i];

		if (interface->subnet == subnet && topo_port_links(topo, interface->end))
			return interface->end;
	}
	return (struct topo_end){ .node = TOPO_NONE };
}

static struct topo_end first_host_port(const struct topo *topo, uint32_t subnet, bool is_gateway)
{
	struct topo_end end = { .node = TOPO_NONE };

	for (uint32_t host = 0; end.node == TOPO_NONE && host < topo->host_count; host++)
		if (topo->hosts[host].is_gateway == is_gateway)
			end = topo_host_port(topo, host, subnet);
	return end;
}

struct topo_end topo_manager_port(const struct topo *topo, uint32_t subnet)
{
	struct topo_end first = first_host_port(topo, subnet, false);

	if (first.node == TOPO_NONE)
		first = first_host_port(topo, subnet, true);
	if (first.node == TOPO_NONE || topo_is_ethernet(topo, first))
		return (struct topo_end){ .node = TOPO_NONE };

	const struct topo_network *network = topo_network_at(topo, first);
	struct topo_end asked =
		topo_host_port(topo, network ? network->sm.host : TOPO_NONE, subnet);

	if (asked.node == TOPO_NONE)
		asked = topo_host_port(topo, topo->sm.host, subnet);
	return asked.node == TOPO_NONE ? first : asked;
}

const char *topo_routing_at(const struct topo *topo, struct topo_end end)
{
	const struct topo_network *network = topo_network_at(topo, end);

	return network && network->sm.routing ? network->sm.routing : topo->sm.routing;
}

struct topo_policy topo_policy_at(const struct topo *topo, struct topo_end end)
{
	const struct topo_network *network = topo_network_at(topo, end);
	struct topo_policy policy = topo->sm.policy;

	policy.adaptive |= network && network->sm.adaptive;
	policy.congestion_control |= network && network->sm.congestion_control;
	return policy;
}

const GArray *topo_standbys_at(const struct topo *topo, struct topo_end end)
{
	const struct topo_network *network = topo_network_at(topo, end);

	return network && network->sm.standbys->len ? network->sm.standbys : topo->sm.standbys;
}

/* If none was given, the lowest that outranks a standby which was given none either. */
unsigned topo_priority_at(const struct topo *topo, struct topo_end end)
{
	const struct topo_network *network = topo_network_at(topo, end);

	if (network && network->sm.priority != TOPO_NONE)
		return network->sm.priority;
	return topo->sm.priority != TOPO_NONE ? topo->sm.priority
					      : topo_standbys_at(topo, end)->len > 0;
}
