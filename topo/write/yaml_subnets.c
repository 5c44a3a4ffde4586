/* The sections `subnets` and `gateways`. The nodes are all in the other sections. */
#include "topo/lookup.h"
#include "topo/write/fold.h"
#include "topo/write/yaml.h"

static char *quote_list(const GPtrArray *names)
{
	g_autofree char *list = topo_fold_list(names, TOPO_FOLD_ANY);

	return topo_quote(list);
}

static void list_node(GPtrArray *names, bool *is_listed, const struct topo *topo, uint32_t index,
		      const struct topo_network *network)
{
	const struct topo_node *node = &topo->nodes[index];

	for (struct topo_end end = { index, 0 }; end.port <= node->port_count; end.port++) {
		const struct topo_port *port = &node->ports[end.port];

		if (port->network != network || port->subnet == TOPO_NONE ||
		    is_listed[port->subnet])
			continue;
		is_listed[port->subnet] = true;
		g_ptr_array_add(names,
				g_strdup(end.port ? topo_port_name(topo, end).text : node->name));
	}
}

/* For each of its subnets, a switch, or a port if it has none. */
static GPtrArray *list_members(const struct topo_order *order, const struct topo_network *network)
{
	const struct topo *topo = order->topo;
	g_autofree bool *is_listed = g_new0(bool, topo->subnet_count + 1);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->nodes[order->nodes[i]].type == TOPO_SWITCH)
			list_node(names, is_listed, topo, order->nodes[i], network);
	for (uint32_t i = 0; i < topo->node_count; i++)
		list_node(names, is_listed, topo, order->nodes[i], network);
	return names;
}

static void put_network(GString *out, const struct topo_order *order,
			const struct topo_network *network)
{
	g_autoptr(GPtrArray) members = list_members(order, network);

	if (!members->len)
		return;

	g_autofree char *name = topo_quote(network->name), *list = quote_list(members);
	g_autofree char *sm = topo_sm_flow(order->topo, &network->sm);

	g_string_append_printf(out, "  %s: {contains: %s%s%s}\n", name, list, sm ? ", sm: " : "",
			       sm ?: "");
}

void topo_put_subnets(GString *out, const struct topo_order *order)
{
	const struct topo *topo = order->topo;
	g_autoptr(GPtrArray) gateways = g_ptr_array_new();

	if (topo->networks->len)
		g_string_append(out, "subnets:\n");
	for (unsigned i = 0; i < topo->networks->len; i++)
		put_network(out, order, topo->networks->pdata[i]);
	for (uint32_t host = 0; host < topo->host_count; host++)
		if (topo->hosts[host].is_gateway)
			g_ptr_array_add(gateways, topo->hosts[host].name);
	if (!gateways->len)
		return;

	g_autofree char *list = quote_list(gateways);

	g_string_append_printf(out, "gateways: %s\n", list);
}
