/* What the next topology takes from a running one: interfaces, addresses and management. */
#include "topo/draft.h"
#include "topo/link_layers.h"
#include "topo/networks.h"
#include "topo/successor.h"

static const char start_anew[] = "take the fabric down, and bring the new one up";

static void inherit_interfaces(struct topo_host *heir, const struct topo_host *host,
			       const struct topo_match *match)
{
	heir->interface_count = host->interface_count;
	heir->interfaces = g_renew(struct topo_interface, heir->interfaces, host->interface_count);
	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		heir->interfaces[rail] = host->interfaces[rail];
		heir->interfaces[rail].end = topo_match_in_b(match, host->interfaces[rail].end);
	}
}

/* A new host has the number that it would have had from the start, unless that is taken. */
static void number_new_hosts(struct topo *next, GHashTable *taken)
{
	uint32_t lowest = 1;

	for (uint32_t i = 0; i < next->host_count; i++)
		if (!next->hosts[i].number && g_hash_table_add(taken, GUINT_TO_POINTER(i + 1)))
			next->hosts[i].number = i + 1;
	for (uint32_t i = 0; i < next->host_count; i++)
		for (; !next->hosts[i].number; lowest++)
			if (g_hash_table_add(taken, GUINT_TO_POINTER(lowest)))
				next->hosts[i].number = lowest;
}

static void inherit_hosts(struct topo *next, const struct topo_match *match)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

	for (struct topo_host *host = next->hosts; host < next->hosts + next->host_count; host++) {
		host->number = 0;
		for (unsigned rail = 0; rail < host->interface_count; rail++)
			host->interfaces[rail].station = 0;
	}
	for (uint32_t i = 0; i < match->a->host_count; i++) {
		uint32_t heir = topo_host_in_b(match, i);

		if (heir == TOPO_NONE)
			continue;
		next->hosts[heir].number = match->a->hosts[i].number;
		g_hash_table_add(taken, GUINT_TO_POINTER(next->hosts[heir].number));
		inherit_interfaces(&next->hosts[heir], &match->a->hosts[i], match);
		next->rail_count = MAX(next->rail_count, next->hosts[heir].interface_count);
	}
	number_new_hosts(next, taken);
}

/* A fabric's first Ethernet brings its settings. They cannot change under frames on their way. */
static bool inherit_ethernet(struct topo *next, const struct topo *running, GError **error)
{
	if (next->ethernet.given && !topo_has_link_layer(running, TOPO_ETHERNET))
		return true;
	for (enum topo_ethernet_key key = 0; key < TOPO_ETHERNET_KEYS; key++) {
		g_autofree char *wanted = topo_ethernet_text(&next->ethernet, key);
		g_autofree char *in_force = topo_ethernet_text(&running->ethernet, key);

		if (topo_ethernet_has(&next->ethernet, key) && !g_str_equal(wanted, in_force))
			return topo_fail(
				error,
				"Ethernet's %s is %s, and cannot become %s while it runs; leave it out, or %s",
				topo_ethernet_keys[key], in_force, wanted, start_anew);
	}
	next->ethernet = running->ethernet;
	return true;
}

/* A port that loses its cable keeps its link layer. */
static void inherit_link_layers(struct topo *next, const struct topo_match *match)
{
	for (uint32_t node = 0; node < next->node_count; node++)
		for (unsigned port = 1;
		     match->in_a[node] != TOPO_NONE && port <= next->nodes[node].port_count; port++)
			next->nodes[node].ports[port].link_layer =
				match->a->nodes[match->in_a[node]].ports[port].link_layer;
}

/* By name, so that a host that is replaced has its manager again. */
static uint32_t namesake(const struct topo_match *match, uint32_t host)
{
	uint32_t node = host == TOPO_NONE ? TOPO_NONE
					  : topo_node_by_name(match->b, match->a->hosts[host].name);

	return node == TOPO_NONE ? TOPO_NONE : match->b->nodes[node].host;
}

static void inherit_standbys(GArray *next, const GArray *running, const struct topo_match *match)
{
	g_array_set_size(next, 0);
	for (unsigned i = 0; i < running->len; i++) {
		struct topo_standby standby = g_array_index(running, struct topo_standby, i);

		standby.host = namesake(match, standby.host);
		if (standby.host != TOPO_NONE)
			g_array_append_val(next, standby);
	}
}

/* The host of the first master in that network, or with NULL, of the first of all. */
static uint32_t master_host(const struct topo *topo, const struct topo_network *network)
{
	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++) {
		struct topo_end end = topo_manager_port(topo, subnet);

		if (end.node != TOPO_NONE && (!network || topo_network_at(topo, end) == network))
			return topo->nodes[end.node].host;
	}
	return TOPO_NONE;
}

static void inherit_managers(struct topo *next, const struct topo_match *match)
{
	const struct topo *running = match->a;

	/* By default it is on the first host, where it stays if a new one sorts before that. */
	next->sm.host = namesake(match, running->sm.host == TOPO_NONE ? master_host(running, NULL)
								      : running->sm.host);
	next->sm.priority = running->sm.priority;
	g_free(next->sm.routing);
	next->sm.routing = g_strdup(running->sm.routing);
	inherit_standbys(next->sm.standbys, running->sm.standbys, match);
}

static void inherit_network(struct topo_network *heir, const struct topo_network *network,
			    const struct topo_match *match)
{
	GArray *standbys = heir->sm.standbys;
	uint32_t master =
		namesake(match, network->sm.host == TOPO_NONE ? master_host(match->a, network)
							      : network->sm.host);

	g_free(heir->sm.routing);
	heir->sm = network->sm;
	heir->sm.host = master;
	heir->sm.routing = g_strdup(network->sm.routing);
	heir->sm.standbys = standbys;
	inherit_standbys(standbys, network->sm.standbys, match);
	heir->first_ip_subnet = network->first_ip_subnet;
}

/* An interface that loses its cable stays in its network, even if that goes. */
static bool keep_network(struct topo *next, const struct topo_match *match, struct topo_end end,
			 GError **error)
{
	struct topo_port *port = &next->nodes[end.node].ports[end.port];

	if (port->network)
		return true;

	const struct topo_network *before =
		match->a->nodes[match->in_a[end.node]].ports[end.port].network;

	if (!before)
		return topo_fail(error,
				 "%s has an interface but no cable, so it is in no subnet; %s",
				 next->nodes[end.node].name, start_anew);
	port->network = topo_network_by_name(next, before->name)
				?: topo_add_network(next, before->name, error);
	return port->network != NULL;
}

static bool inherit_networks(struct topo *next, const struct topo_match *match, GError **error)
{
	for (struct topo_host *host = next->hosts; host < next->hosts + next->host_count; host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			host->interfaces[rail].ip_subnet = rail;
			if (next->networks->len &&
			    !keep_network(next, match, host->interfaces[rail].end, error))
				return false;
		}
	}
	for (unsigned i = 0; i < next->networks->len; i++) {
		struct topo_network *heir = next->networks->pdata[i];
		const struct topo_network *network = topo_network_by_name(match->a, heir->name);

		heir->first_ip_subnet = TOPO_NONE;
		if (network)
			inherit_network(heir, network, match);
	}
	return true;
}

static void inherit_policy(struct topo_policy *next, const struct topo_policy *running)
{
	GPtrArray *partitions = g_steal_pointer(&next->partitions);

	topo_policy_clear(next);
	*next = *running;
	next->qos = running->qos ? g_memdup2(running->qos, sizeof(*running->qos)) : NULL;
	if (running->routes)
		g_hash_table_ref(running->routes);
	if (partitions)
		next->partitions = partitions;
	else if (running->partitions)
		g_ptr_array_ref(running->partitions);
}

static bool keeps_members(const struct topo *running, const struct topo_partition *before,
			  const struct topo_partition *after, const struct topo_match *match)
{
	for (uint32_t i = 0; i < running->host_count; i++) {
		const struct topo_host *host = &running->hosts[i];

		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			uint64_t guid = topo_port_at(running, host->interfaces[rail].end)->guid;

			if (topo_host_in_b(match, i) != TOPO_NONE &&
			    topo_membership_of(before, guid, TOPO_ALL_ADAPTERS, false) !=
				    topo_membership_of(after, guid, TOPO_ALL_ADAPTERS, false))
				return false;
		}
	}
	return before->pkey == after->pkey && before->has_ipoib == after->has_ipoib;
}

static bool check_partitions(const struct topo_match *match, GError **error)
{
	const struct topo_policy *before = &match->a->sm.policy, *after = &match->b->sm.policy;
	bool are_kept = topo_partition_count(before) == topo_partition_count(after);

	for (unsigned i = 0; are_kept && i < topo_partition_count(before); i++)
		are_kept = keeps_members(match->a, before->partitions->pdata[i],
					 after->partitions->pdata[i], match);
	return are_kept ||
	       topo_fail(
		       error,
		       "the partitions of running hosts cannot change; leave them as they are, or %s",
		       start_anew);
}

static bool check_addresses(const struct topo_match *match, GError **error)
{
	for (uint32_t i = 0; i < match->a->host_count; i++) {
		const struct topo_host *host = &match->a->hosts[i];
		uint32_t heir = topo_host_in_b(match, i);

		for (unsigned j = 0;
		     heir != TOPO_NONE && j < host->interface_count + host->child_count; j++) {
			const struct topo_interface *after = &match->b->hosts[heir].interfaces[j];

			if (after->ipv4 != host->interfaces[j].ipv4 ||
			    after->ipv4_prefix != host->interfaces[j].ipv4_prefix)
				return topo_fail(
					error,
					"with these rails and subnets, %s of %s would get another address; %s",
					after->name, host->name, start_anew);
		}
	}
	return true;
}

bool topo_inherit(struct topo *next, const struct topo_match *match, GError **error)
{
	inherit_hosts(next, match);
	inherit_managers(next, match);
	inherit_link_layers(next, match);
	inherit_policy(&next->sm.policy, &match->a->sm.policy);
	g_array_unref(topo_number_subnets(next));
	return inherit_ethernet(next, match->a, error) && inherit_networks(next, match, error) &&
	       topo_number_stations(next, error) && check_partitions(match, error) &&
	       topo_list_children(next, error) && topo_check_addresses(next, error) &&
	       check_addresses(match, error);
}
