#include "control/routing/compare.h"

#include <assert.h>
#include <string.h>

#include "control/routing/routed.h"
#include "control/routing/verify.h"
#include "topo/speeds.h"

/* A host port that is cabled in both topologies. */
struct survivor {
	struct topo_end a, b;
	uint64_t subnets; /* both of them, as one key */
};

enum verdict {
	UNKNOWN,
	SAME,
	DIFFERENT,
};

/* For one destination at a time; by node of `a`. */
struct walk {
	const struct topo_match *match;
	const struct routed_topo *a, *b;
	uint16_t lid_a, lid_b;
	uint32_t *senders; /* the survivors that hang on this same switch in both */
	uint8_t *verdicts; /* on the path from there */
};

/*
 * Tables depend on GUIDs, so `a` borrows those of `b`: a plan would otherwise differ from its own
 * faithful copy. The result shares all but its nodes and their ports with `a`.
 */
static struct topo borrow_guids(const struct topo_match *match)
{
	struct topo copy = *match->a;

	copy.nodes = g_memdup2(copy.nodes, copy.node_count * sizeof(*copy.nodes));
	for (uint32_t i = 0; i < copy.node_count; i++) {
		struct topo_node *node = &copy.nodes[i];

		node->ports = g_memdup2(node->ports, (node->port_count + 1) * sizeof(*node->ports));
		if (match->in_b[i] == TOPO_NONE)
			continue;

		const struct topo_node *other = &match->b->nodes[match->in_b[i]];

		node->guid = other->guid;
		for (unsigned port = 0; port <= MIN(node->port_count, other->port_count); port++)
			node->ports[port].guid = other->ports[port].guid;
	}
	return copy;
}

static void return_guids(struct topo *copy)
{
	for (uint32_t i = 0; i < copy->node_count; i++)
		g_free(copy->nodes[i].ports);
	g_free(copy->nodes);
}

/* A lookup by GUID would not find a switch that has borrowed one. */
static struct topo_end switch_port_at(const struct topo *topo, const struct route_graph *graph,
				      struct route_place place)
{
	struct topo_end end = { 0, place.port };

	assert(place.kind == ROUTE_SWITCH);
	while (topo->nodes[end.node].type != TOPO_SWITCH ||
	       topo->nodes[end.node].guid != graph->switches[place.index].guid)
		end.node++;
	return end;
}

static void verify_subnet(struct route_summary *summary, const struct topo *topo,
			  const struct routed_subnet *subnet)
{
	g_autoptr(route_report) report = route_verify(subnet->graph, subnet->plan->tables);
	bool has_loop = summary->credit_loop->len;

	if (subnet->plan->fallback_reason)
		summary->engine = subnet->plan->engine;
	summary->longest_path = MAX(summary->longest_path, report->longest_path);
	if (report->max_paths > summary->max_paths) {
		summary->max_paths = report->max_paths;
		summary->busiest = switch_port_at(topo, subnet->graph, report->busiest);
	}
	for (unsigned i = 0; !has_loop && i < report->credit_loop->len; i++) {
		struct topo_end end =
			switch_port_at(topo, subnet->graph,
				       g_array_index(report->credit_loop, struct route_place, i));

		g_array_append_val(summary->credit_loop, end);
	}
}

/* Every engine connects all ports of a subnet. */
static struct route_summary summarise(const struct routed_topo *routed, enum route_engine engine)
{
	struct route_summary summary = {
		.busiest.node = TOPO_NONE,
		.credit_loop = g_array_new(false, false, sizeof(struct topo_end)),
		.engine = engine,
	};

	for (uint32_t i = 0; i < routed->topo->subnet_count; i++) {
		const struct routed_subnet *subnet = &routed->subnets[i];

		summary.pairs += (uint64_t)subnet->host_ports * (subnet->host_ports - 1);
		if (subnet->graph)
			verify_subnet(&summary, routed->topo, subnet);
	}
	return summary;
}

static int compare_survivors(const void *left, const void *right)
{
	const struct survivor *x = left, *y = right;

	return (x->subnets > y->subnets) - (x->subnets < y->subnets);
}

/* Those that reach each other in both topologies come next to each other. */
static GArray *list_survivors(const struct topo_match *match)
{
	GArray *survivors = g_array_new(false, false, sizeof(struct survivor));
	const struct topo_host *hosts = match->a->hosts;

	for (const struct topo_host *host = hosts; host < hosts + match->a->host_count; host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			struct survivor survivor = { .a = host->interfaces[rail].end };

			survivor.b = topo_match_in_b(match, survivor.a);
			if (survivor.b.node == TOPO_NONE ||
			    !topo_interface_at(match->b, survivor.b) ||
			    !topo_port_links(match->a, survivor.a) ||
			    !topo_port_links(match->b, survivor.b))
				continue;
			survivor.subnets = (uint64_t)host->interfaces[rail].subnet << 32 |
					   topo_port_at(match->b, survivor.b)->subnet;
			g_array_append_val(survivors, survivor);
		}
	}
	g_array_sort(survivors, compare_survivors);
	return survivors;
}

/* The verdict on one hop from `sw`. If it is UNKNOWN, both paths go on to `next`. */
static enum verdict compare_hop(const struct walk *walk, uint32_t sw, uint32_t *next)
{
	const struct topo_match *match = walk->match;
	struct topo_end out_a = { sw, routed_port(walk->a, sw, walk->lid_a) };
	struct topo_end out_b = { match->in_b[sw],
				  routed_port(walk->b, match->in_b[sw], walk->lid_b) };
	struct topo_end in_a = topo_peer(match->a, out_a), in_b = topo_peer(match->b, out_b);

	*next = in_a.node;
	if (match->in_b[in_a.node] != in_b.node)
		return DIFFERENT;
	if (match->a->nodes[in_a.node].type != TOPO_SWITCH)
		return SAME;
	return out_a.port == out_b.port && in_a.port == in_b.port ? UNKNOWN : DIFFERENT;
}

/* Follows both paths until they part, end, or meet one that is judged; then marks the way there. */
static enum verdict compare_path(struct walk *walk, uint32_t start)
{
	enum verdict verdict = UNKNOWN;
	uint32_t last = start, next = start;

	while (verdict == UNKNOWN) {
		last = next;
		verdict = walk->verdicts[last] ? walk->verdicts[last]
					       : compare_hop(walk, last, &next);
	}
	for (uint32_t sw = start; sw != last; sw = next) {
		walk->verdicts[sw] = verdict;
		compare_hop(walk, sw, &next);
	}
	return walk->verdicts[last] = verdict;
}

/* The switch of `a` that the port hangs on in both topologies, or TOPO_NONE. */
static uint32_t lasting_switch(const struct topo_match *match, const struct survivor *port)
{
	uint32_t sw = topo_peer(match->a, port->a).node;
	bool lasts = match->in_b[sw] == topo_peer(match->b, port->b).node;

	return lasts && match->a->nodes[sw].type == TOPO_SWITCH ? sw : TOPO_NONE;
}

static uint64_t count_same_paths_to(struct walk *walk, const struct survivor *port,
				    const GArray *switches)
{
	uint64_t same = 0;

	walk->lid_a = routed_lid(walk->a, port->a);
	walk->lid_b = routed_lid(walk->b, port->b);
	memset(walk->verdicts, UNKNOWN, walk->match->a->node_count);
	for (unsigned i = 0; i < switches->len; i++) {
		uint32_t sw = g_array_index(switches, uint32_t, i);

		same += compare_path(walk, sw) == SAME ? walk->senders[sw] : 0;
	}
	return same - 1; /* the port's own */
}

/* Among `count` survivors that all reach each other in both topologies. */
static uint64_t count_same_paths(struct walk *walk, const struct survivor *ports, uint32_t count)
{
	const struct topo_match *match = walk->match;
	g_autoptr(GArray) switches = g_array_new(false, false, sizeof(uint32_t));
	uint64_t same = 0;

	if (count == 2 && topo_end_equal(topo_peer(match->a, ports[0].a), ports[1].a))
		return topo_end_equal(topo_peer(match->b, ports[0].b), ports[1].b) ? 2 : 0;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t sw = lasting_switch(match, &ports[i]);

		if (sw != TOPO_NONE && walk->senders[sw]++ == 0)
			g_array_append_val(switches, sw);
	}
	for (uint32_t i = 0; i < count && count > 1; i++)
		if (lasting_switch(match, &ports[i]) != TOPO_NONE)
			same += count_same_paths_to(walk, &ports[i], switches);
	return same;
}

static void compare_pairs(struct route_comparison *comparison, const struct topo_match *match,
			  const struct routed_topo *a, const struct routed_topo *b)
{
	g_autoptr(GArray) survivors = list_survivors(match);
	const struct survivor *ports = (const void *)survivors->data;
	g_autofree uint32_t *senders = g_new0(uint32_t, match->a->node_count);
	g_autofree uint8_t *verdicts = g_new(uint8_t, match->a->node_count);
	struct walk walk = { match, a, b, .senders = senders, .verdicts = verdicts };
	uint64_t kept = 0, same = 0;

	for (uint32_t first = 0, end = 0; first < survivors->len; first = end) {
		while (end < survivors->len && ports[end].subnets == ports[first].subnets)
			end++;
		kept += (uint64_t)(end - first) * (end - first - 1);
		same += count_same_paths(&walk, ports + first, end - first);
	}
	comparison->lost = comparison->a.pairs - kept;
	comparison->gained = comparison->b.pairs - kept;
	comparison->moved = kept - same;
}

struct route_comparison *route_compare(const struct topo_match *match, enum route_engine engine_a,
				       enum route_engine engine_b, GError **error)
{
	struct topo copy = borrow_guids(match);
	g_autoptr(routed_topo) a = routed_new(&copy, engine_a, error);
	g_autoptr(routed_topo) b = a ? routed_new(match->b, engine_b, error) : NULL;
	struct route_comparison *comparison = NULL;

	if (b) {
		comparison = g_new(struct route_comparison, 1);
		comparison->a = summarise(a, engine_a);
		comparison->b = summarise(b, engine_b);
		compare_pairs(comparison, match, a, b);
	}
	return_guids(&copy);
	return comparison;
}

void route_comparison_free(struct route_comparison *comparison)
{
	g_array_unref(comparison->a.credit_loop);
	g_array_unref(comparison->b.credit_loop);
	g_free(comparison);
}
