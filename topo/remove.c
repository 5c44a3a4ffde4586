/* Taking cables and nodes out of a draft. Indices stay put until the gaps are closed. */
#include "topo/draft.h"
#include "topo/lookup.h"

static void unplug(struct topo *topo, struct topo_end end)
{
	struct topo_cable *cable = &topo->cables[topo_port_at(topo, end)->cable];

	for (unsigned side = 0; side < 2; side++) {
		topo->nodes[cable->ends[side].node].ports[cable->ends[side].port].cable = TOPO_NONE;
		cable->ends[side].node = TOPO_NONE;
	}
}

static void forget_name(struct topo *topo, char **name)
{
	g_hash_table_remove(topo->names, *name);
	g_clear_pointer(name, g_free);
}

static void remove_node(struct topo *topo, uint32_t index)
{
	forget_name(topo, &topo->nodes[index].name);
	g_clear_pointer(&topo->nodes[index].description, g_free);
	g_clear_pointer(&topo->nodes[index].ports, g_free);
}

static void remove_host(struct topo *topo, struct topo_host *host)
{
	for (unsigned i = 0; i < host->adapter_count; i++)
		remove_node(topo, host->adapters[i]);
	forget_name(topo, &host->name);
	g_clear_pointer(&host->adapters, g_free);
}

/* An aggregation node is part of its switch, and goes when the switch does. */
static void unplug_all(struct topo *topo, const GArray *ends, bool node_goes)
{
	for (unsigned i = 0; i < ends->len; i++) {
		struct topo_end end = g_array_index(ends, struct topo_end, i);
		uint32_t peer = topo_peer(topo, end).node;

		/* A cable from a node to itself is listed twice. */
		if (peer == TOPO_NONE)
			continue;
		unplug(topo, end);
		if (node_goes && topo_is_aggregation_node(&topo->nodes[peer]))
			remove_node(topo, peer);
	}
}

bool topo_remove(struct topo_builder *builder, const char *name, GError **error)
{
	struct topo *topo = builder->topo;
	g_autoptr(GArray) ends = NULL;
	struct topo_target target;
	uint32_t host;
	bool node_goes;

	if (!topo_find_target(topo, name, &target, error))
		return false;
	host = topo->nodes[target.end.node].host;
	node_goes = !target.has_port && (target.whole_host || host == TOPO_NONE);
	ends = topo_cabled_ports(topo, target);
	if (!node_goes && ends->len == 0)
		return topo_fail(
			error, "%s has no cable to remove; name each cable by one end only", name);

	unplug_all(topo, ends, node_goes);
	if (node_goes && host != TOPO_NONE)
		remove_host(topo, &topo->hosts[host]);
	else if (node_goes)
		remove_node(topo, target.end.node);
	return true;
}

/* Returns the new index of each node that is kept. */
static uint32_t *pack_nodes(struct topo_builder *builder)
{
	struct topo *topo = builder->topo;
	uint32_t *moved_to = g_new0(uint32_t, topo->node_count);
	uint32_t kept = 0;

	for (uint32_t i = 0; i < topo->node_count; i++) {
		if (!topo->nodes[i].name)
			continue;
		topo_index_name(topo, topo->nodes[i].name, kept);
		*topo_origin_of(builder, kept) = *topo_origin_of(builder, i);
		topo->nodes[kept] = topo->nodes[i];
		moved_to[i] = kept++;
	}
	topo->node_count = kept;
	return moved_to;
}

static void pack_hosts(struct topo *topo, const uint32_t *moved_to)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < topo->host_count; i++) {
		struct topo_host host = topo->hosts[i];

		if (!host.name)
			continue;
		for (unsigned j = 0; j < host.adapter_count; j++) {
			host.adapters[j] = moved_to[host.adapters[j]];
			topo->nodes[host.adapters[j]].host = kept;
		}
		topo_index_name(topo, host.name, host.adapters[0]);
		topo->hosts[kept++] = host;
	}
	topo->host_count = kept;
}

static void pack_cables(struct topo *topo, const uint32_t *moved_to)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		struct topo_cable cable = topo->cables[i];

		if (cable.ends[0].node == TOPO_NONE)
			continue;
		for (struct topo_end *end = cable.ends; end < cable.ends + 2; end++) {
			end->node = moved_to[end->node];
			topo->nodes[end->node].ports[end->port].cable = kept;
		}
		topo->cables[kept++] = cable;
	}
	topo->cable_count = kept;
}

void topo_close_gaps(struct topo_builder *builder)
{
	g_autofree uint32_t *moved_to = pack_nodes(builder);

	pack_hosts(builder->topo, moved_to);
	pack_cables(builder->topo, moved_to);
}
