/* Which nodes go on in the next topology, and its numbering after them. */
#include "topo/successor.h"

#include <string.h>

#include "topo/draft.h"
#include "topo/link_layers.h"
#include "topo/load.h"
#include "topo/names.h"

static bool is_same_node(const struct topo_node *a, const struct topo_node *b)
{
	if (a->type != b->type || a->port_count != b->port_count || a->guid != b->guid ||
	    a->speeds != b->speeds || strcmp(a->name, b->name) != 0)
		return false;
	for (unsigned port = 0; port <= a->port_count; port++) {
		bool has_layer = b->type == TOPO_SWITCH || b->ports[port].cable != TOPO_NONE;

		if (a->ports[port].guid != b->ports[port].guid ||
		    (has_layer && a->ports[port].link_layer != b->ports[port].link_layer))
			return false;
	}
	return true;
}

static const char *network_name(const struct topo *topo, struct topo_end end)
{
	const struct topo_network *network = topo_port_at(topo, end)->network;

	return network ? network->name : NULL;
}

/* A host that moves to another network needs other addresses. Names may also come or go for all. */
static bool keeps_network(const struct topo_match *match, struct topo_end before,
			  struct topo_end after)
{
	const char *a = network_name(match->a, before), *b = network_name(match->b, after);

	return !a || !b || topo_same_name(a, b);
}

static bool host_goes_on(const struct topo_match *match, const struct topo_host *host)
{
	uint32_t heir = topo_host_in_b(match, (uint32_t)(host - match->a->hosts));
	const struct topo_host *next = heir == TOPO_NONE ? NULL : &match->b->hosts[heir];

	if (!next || next->adapter_count != host->adapter_count)
		return false;
	for (unsigned i = 0; i < host->adapter_count; i++)
		if (match->in_b[host->adapters[i]] == TOPO_NONE)
			return false;
	for (unsigned rail = 0; rail < next->interface_count; rail++) {
		struct topo_end end = next->interfaces[rail].end;

		end.node = topo_node_by_name(match->a, match->b->nodes[end.node].name);
		if (!topo_interface_at(match->a, end) ||
		    !keeps_network(match, end, next->interfaces[rail].end))
			return false;
	}
	return true;
}

static void find_heirs(struct topo_match *match)
{
	const struct topo *a = match->a;

	for (uint32_t node = 0; node < a->node_count; node++) {
		uint32_t heir = topo_node_by_name(match->b, a->nodes[node].name);

		match->in_b[node] =
			heir != TOPO_NONE && is_same_node(&a->nodes[node], &match->b->nodes[heir])
				? heir
				: TOPO_NONE;
	}
	for (const struct topo_host *host = a->hosts; host < a->hosts + a->host_count; host++)
		if (!host_goes_on(match, host))
			for (unsigned i = 0; i < host->adapter_count; i++)
				match->in_b[host->adapters[i]] = TOPO_NONE;
}

/* By node of `b`, its new index: first those that go on, in their order, and then the others. */
static uint32_t *choose_order(struct topo_match *match)
{
	uint32_t *places = g_new0(uint32_t, match->b->node_count), count = 0;

	for (uint32_t node = 0; node < match->b->node_count; node++)
		places[node] = match->in_a[node] = TOPO_NONE;
	for (uint32_t node = 0; node < match->a->node_count; node++) {
		if (match->in_b[node] == TOPO_NONE)
			continue;
		places[match->in_b[node]] = count;
		match->in_a[count] = node;
		match->in_b[node] = count++;
	}
	for (uint32_t node = 0; node < match->b->node_count; node++)
		if (places[node] == TOPO_NONE)
			places[node] = count++;
	return places;
}

static void renumber(struct topo *topo, const uint32_t *places)
{
	g_autofree struct topo_node *before =
		g_memdup2(topo->nodes, topo->node_count * sizeof(*before));

	for (uint32_t node = 0; node < topo->node_count; node++) {
		topo->nodes[places[node]] = before[node];
		topo_index_name(topo, before[node].name, places[node]);
	}
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		for (struct topo_end *end = topo->cables[cable].ends;
		     end < topo->cables[cable].ends + 2; end++)
			end->node = places[end->node];
	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++) {
		for (unsigned i = 0; i < host->adapter_count; i++)
			host->adapters[i] = places[host->adapters[i]];
		for (unsigned i = 0; i < host->interface_count; i++)
			host->interfaces[i].end.node = places[host->interfaces[i].end.node];
		topo_index_name(topo, host->name, host->adapters[0]);
	}
	topo_index_guids(topo);
}

static struct topo *load_next(const struct topo *running, const char *text, GError **error)
{
	g_autoptr(topo_t) next = topo_load_sealed(text, "the new topology", error);

	if (!next || (running->overrides_link_layers &&
		      !topo_use_link_layer(next, running->link_layer, error)))
		return NULL;
	return g_steal_pointer(&next);
}

struct topo_match *topo_successor(const struct topo *running, const char *text, GError **error)
{
	struct topo *next = load_next(running, text, error);

	if (!next)
		return NULL;

	g_autoptr(topo_succession) match = g_new(struct topo_match, 1);

	*match = (struct topo_match){ topo_ref(running), next, g_new(uint32_t, running->node_count),
				      g_new(uint32_t, next->node_count) };
	find_heirs(match);

	g_autofree uint32_t *places = choose_order(match);

	renumber(next, places);
	return topo_inherit(next, match, error) ? g_steal_pointer(&match) : NULL;
}

void topo_successor_free(struct topo_match *match)
{
	topo_free((struct topo *)match->a);
	topo_free((struct topo *)match->b);
	topo_match_free(match);
}

uint32_t topo_host_in_b(const struct topo_match *match, uint32_t host)
{
	uint32_t heir = match->in_b[match->a->hosts[host].adapters[0]];

	return heir == TOPO_NONE ? TOPO_NONE : match->b->nodes[heir].host;
}

uint32_t topo_cable_in_b(const struct topo_match *match, uint32_t cable)
{
	const struct topo_cable *before = &match->a->cables[cable];
	struct topo_end near = topo_match_in_b(match, before->ends[0]);
	struct topo_end far = topo_match_in_b(match, before->ends[1]);

	if (near.node == TOPO_NONE || far.node == TOPO_NONE ||
	    !topo_end_equal(topo_peer(match->b, near), far))
		return TOPO_NONE;

	uint32_t heir = topo_port_at(match->b, near)->cable;
	const struct topo_link *link = &match->b->cables[heir].link;

	return link->speed == before->link.speed && link->width == before->link.width &&
			       link->mtu == before->link.mtu
		       ? heir
		       : TOPO_NONE;
}

void *topo_carry_by_node(const struct topo_match *match, void *array, size_t element_size)
{
	g_autofree char *before = array;
	char *after = g_malloc0_n(match->b->node_count, element_size);

	for (uint32_t node = 0; node < match->a->node_count; node++)
		if (match->in_b[node] != TOPO_NONE)
			memcpy(after + match->in_b[node] * element_size,
			       before + node * element_size, element_size);
	return after;
}

void *topo_carry_by_host(const struct topo_match *match, void *array, size_t element_size)
{
	g_autofree char *before = array;
	char *after = g_malloc0_n(match->b->host_count, element_size);

	for (uint32_t host = 0; host < match->a->host_count; host++)
		if (topo_host_in_b(match, host) != TOPO_NONE)
			memcpy(after + topo_host_in_b(match, host) * element_size,
			       before + host * element_size, element_size);
	return after;
}
