#include "topo/tiers.h"

#include "topo/graph.h"

/* The sets are of switches. TOPO_NONE marks a node that is in none. */
static void unite(uint32_t *sets, uint32_t a, uint32_t b)
{
	if (sets[a] != TOPO_NONE && sets[b] != TOPO_NONE)
		sets[topo_find_set(sets, a)] = topo_find_set(sets, b);
}

static bool is_top(const struct topo_graph *graph, const uint32_t *tier, uint32_t sw)
{
	topo_foreach_link(link, graph, sw)
		if (tier[graph->to[link]] > tier[sw])
			return false;
	return tier[sw] > 0;
}

static const struct topo_network *network_of(const struct topo *topo, uint32_t sw)
{
	return topo->nodes[sw].ports[0].network;
}

/* Unites a host's switches in one network, and returns one of them, or TOPO_NONE. */
static uint32_t join_host(const struct topo *topo, const struct topo_host *host, uint32_t *sets)
{
	uint32_t first = TOPO_NONE;

	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		uint32_t sw = topo_peer(topo, host->interfaces[rail].end).node;

		/* In a running fabric, an interface outlasts its cable. */
		if (sw == TOPO_NONE)
			continue;
		if (first == TOPO_NONE && sets[sw] != TOPO_NONE)
			first = sw;
		else if (first != TOPO_NONE && network_of(topo, first) == network_of(topo, sw))
			unite(sets, first, sw);
	}
	return first;
}

static uint32_t *join_switches(const struct topo_graph *graph, const uint32_t *tier)
{
	uint32_t *sets = topo_new_indices(graph->count);

	for (uint32_t sw = 0; sw < graph->count; sw++)
		if (tier[sw] != TOPO_NONE && !is_top(graph, tier, sw))
			sets[sw] = sw;
	for (uint32_t sw = 0; sw < graph->count; sw++)
		topo_foreach_link(link, graph, sw)
			if (tier[graph->to[link]] > tier[sw])
				unite(sets, sw, graph->to[link]);
	return sets;
}

/* The pod of `sw`, which gets the next number when it is first asked for. */
static uint32_t number_pod(struct topo_tiers *tiers, uint32_t *sets, uint32_t sw)
{
	if (sw == TOPO_NONE || sets[sw] == TOPO_NONE)
		return TOPO_NONE;

	uint32_t *pod = &tiers->pod[topo_find_set(sets, sw)];

	if (*pod == TOPO_NONE)
		*pod = tiers->pod_count++;
	return *pod;
}

static uint32_t first_peer(const struct topo *topo, uint32_t node)
{
	uint32_t peer = TOPO_NONE;

	for (unsigned port = 1; port <= topo->nodes[node].port_count && peer == TOPO_NONE; port++)
		peer = topo_peer(topo, (struct topo_end){ node, port }).node;
	return peer;
}

static void find_pods(struct topo_tiers *tiers, const struct topo *topo,
		      const struct topo_graph *graph)
{
	g_autofree uint32_t *sets = join_switches(graph, tiers->tier);

	for (uint32_t i = 0; i < topo->host_count; i++)
		tiers->host_pod[i] = join_host(topo, &topo->hosts[i], sets);
	for (uint32_t i = 0; i < topo->host_count; i++)
		tiers->host_pod[i] = number_pod(tiers, sets, tiers->host_pod[i]);
	for (uint32_t i = 0; i < topo->node_count; i++) {
		const struct topo_node *node = &topo->nodes[i];
		uint32_t sw = node->type == TOPO_SWITCH ? i : first_peer(topo, i);

		tiers->pod[i] = node->host == TOPO_NONE ? number_pod(tiers, sets, sw)
							: tiers->host_pod[node->host];
	}
}

/* The tiers below must have theirs already. */
static uint32_t rail_of_switch(const struct topo_tiers *tiers, const struct topo *topo, uint32_t sw)
{
	uint32_t votes[TOPO_MAX_PORTS];
	unsigned count = 0;

	for (unsigned port = 1; port <= topo->nodes[sw].port_count; port++) {
		struct topo_end peer = topo_peer(topo, (struct topo_end){ sw, port });

		if (peer.node == TOPO_NONE)
			continue;
		if (topo->nodes[peer.node].host != TOPO_NONE)
			votes[count++] = topo_interface_at(topo, peer)->rail;
		else if (tiers->tier[peer.node] < tiers->tier[sw])
			votes[count++] = tiers->rail[peer.node];
	}
	return topo_majority(votes, count);
}

static void find_rails(struct topo_tiers *tiers, const struct topo *topo, const uint32_t *upwards)
{
	for (uint32_t i = 0; i < topo->host_count; i++)
		for (unsigned rail = topo->hosts[i].interface_count; rail-- > 0;)
			tiers->rail[topo->hosts[i].interfaces[rail].end.node] = rail;
	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->nodes[upwards[i]].type == TOPO_SWITCH)
			tiers->rail[upwards[i]] = rail_of_switch(tiers, topo, upwards[i]);
}

struct topo_tiers *topo_tiers_new(const struct topo *topo)
{
	struct topo_tiers *tiers = g_new0(struct topo_tiers, 1);
	g_autoptr(topo_graph) graph = topo_graph_of(topo);

	tiers->tier = topo_graph_tiers(graph);
	tiers->pod = topo_new_indices(topo->node_count);
	tiers->rail = topo_new_indices(topo->node_count);
	tiers->host_pod = topo_new_indices(topo->host_count);

	g_autofree uint32_t *upwards = topo_graph_order(graph, tiers->tier);

	for (uint32_t i = 0; i < topo->node_count; i++) {
		if (topo->nodes[i].type == TOPO_SWITCH)
			tiers->tier_count = MAX(tiers->tier_count, tiers->tier[i] + 1);
		else
			tiers->tier[i] = TOPO_NONE;
	}
	find_pods(tiers, topo, graph);
	find_rails(tiers, topo, upwards);
	return tiers;
}

void topo_tiers_free(struct topo_tiers *tiers)
{
	if (!tiers)
		return;
	g_free(tiers->tier);
	g_free(tiers->pod);
	g_free(tiers->rail);
	g_free(tiers->host_pod);
	g_free(tiers);
}

struct topo_tier_name topo_tier_name(uint32_t tier)
{
	static const char *const names[] = { "leaf", "spine", "core" };
	struct topo_tier_name name;

	if (tier < G_N_ELEMENTS(names))
		g_strlcpy(name.text, names[tier], sizeof(name.text));
	else
		g_snprintf(name.text, sizeof(name.text), "tier %u", tier + 1);
	return name;
}
