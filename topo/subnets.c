/* Which ports can reach each other: switches forward, adapters and routers do not. */
#include "topo/draft.h"
#include "topo/gateways.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

/* An end node whose cable does not link is still in its switch's subnet, as if that were pulled. */
static bool leads_on(const struct topo *topo, struct topo_end end, struct topo_end peer)
{
	return peer.node != TOPO_NONE &&
	       (topo->nodes[end.node].type != TOPO_SWITCH ||
		topo->nodes[peer.node].type != TOPO_SWITCH || topo_port_links(topo, end));
}

/* Puts `end` into the newest subnet, with all ports of its switch, and queues their peers. */
static void join(struct topo *topo, struct topo_end end, GArray *queue)
{
	struct topo_node *node = &topo->nodes[end.node];
	unsigned last = node->type == TOPO_SWITCH ? node->port_count : end.port;

	if (node->ports[end.port].subnet != TOPO_NONE)
		return;
	for (end.port = node->type == TOPO_SWITCH ? 0 : end.port; end.port <= last; end.port++) {
		struct topo_end peer = topo_peer(topo, end);

		node->ports[end.port].subnet = topo->subnet_count - 1;
		if (leads_on(topo, end, peer))
			g_array_append_val(queue, peer);
	}
}

/* Starts a subnet at `seed`, unless it is in one already. */
static void flood(struct topo *topo, struct topo_end seed, GArray *seeds)
{
	g_autoptr(GArray) queue = NULL;

	if (topo_port_at(topo, seed)->subnet != TOPO_NONE)
		return;
	topo->subnet_count++;
	g_array_append_val(seeds, seed);
	queue = g_array_new(false, false, sizeof(seed));
	join(topo, seed, queue);
	for (unsigned i = 0; i < queue->len; i++)
		join(topo, g_array_index(queue, struct topo_end, i), queue);
}

GArray *topo_number_subnets(struct topo *topo)
{
	GArray *seeds = g_array_new(false, false, sizeof(struct topo_end));

	topo->subnet_count = 0;
	for (const struct topo_node *node = topo->nodes; node < topo->nodes + topo->node_count;
	     node++)
		for (unsigned port = 0; port <= node->port_count; port++)
			node->ports[port].subnet = TOPO_NONE;
	for (uint32_t i = 0; i < topo->host_count; i++) {
		for (unsigned rail = 0; rail < topo->hosts[i].interface_count; rail++) {
			struct topo_interface *interface = &topo->hosts[i].interfaces[rail];

			if (topo_port_at(topo, interface->end)->cable != TOPO_NONE)
				flood(topo, interface->end, seeds);
			interface->subnet = topo_port_at(topo, interface->end)->subnet;
		}
	}
	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->nodes[i].type == TOPO_SWITCH)
			flood(topo, (struct topo_end){ i, 0 }, seeds);
	for (uint32_t i = 0; i < topo->cable_count; i++)
		flood(topo, topo->cables[i].ends[0], seeds);
	return seeds;
}

static void survey_gateways(struct topo_builder *builder)
{
	const struct topo *topo = builder->topo;

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		if (host->is_gateway && topo_count_networks(topo, host) < 2)
			topo_warn(
				builder, topo_origin_of(builder, host->adapters[0])->place,
				"the gateway %s joins nothing; give it a link into two subnets or more",
				host->name);
}

bool topo_find_subnets(struct topo_builder *builder, GError **error)
{
	struct topo *topo = builder->topo;
	g_autoptr(GArray) seeds = topo_number_subnets(topo);

	if (!topo_spread_networks(topo, error))
		return topo_fail_at(error, builder->place.file, 0);
	survey_gateways(builder);
	if (topo->subnet_count > 1 && !topo->networks->len)
		topo_warn(
			builder, builder->place,
			"the topology holds %u subnets: %s cannot reach %s, since only switches forward; a cable between switches joins them, and a host under 'gateways' passes IP",
			topo->subnet_count,
			topo_port_name(topo, g_array_index(seeds, struct topo_end, 0)).text,
			topo_port_name(topo, g_array_index(seeds, struct topo_end, 1)).text);
	return true;
}
