#include "control/routing/balance.h"

#define MAX_PASSES 8
/* Passes end with one that makes less than this fraction of the moves so far. */
#define PROGRESS_DIVISOR 16
/* Or once this many links have been priced, which bounds the time on large fabrics. */
#define MAX_PRICED_LINKS 120000000
/* A link is crowded when it has more than its share and this fraction of it. */
#define SLACK_DIVISOR 32

struct route_balance {
	const struct route_graph *graph;
	struct route_choices *choices;
	struct route_tables *tables;
	uint32_t *paths;  /* by port id */
	uint32_t *limits; /* by port id: more paths than this crowd the link */
	uint64_t priced_links;

	/* By switch, for the LID in hand. */
	uint32_t *exits;   /* the port id in its table */
	uint32_t *sources; /* how many end ports send through it */
};

/* Links that can do each other's work. */
struct bundle {
	uint64_t paths;
	uint32_t link_count;
};

struct route_balance *route_balance_new(struct route_choices *choices, struct route_tables *tables)
{
	struct route_balance *balance = g_new0(struct route_balance, 1);
	const struct route_graph *graph = choices->net->graph;

	balance->graph = graph;
	balance->choices = choices;
	balance->tables = tables;
	balance->paths = g_new0(uint32_t, graph->port_id_count);
	balance->limits = g_new0(uint32_t, graph->port_id_count);
	balance->exits = g_new(uint32_t, graph->switch_count);
	balance->sources = g_new(uint32_t, graph->switch_count);
	return balance;
}

void route_balance_free(struct route_balance *balance)
{
	g_free(balance->paths);
	g_free(balance->limits);
	g_free(balance->exits);
	g_free(balance->sources);
	g_free(balance);
}

/* The base LID of the end port on a port of the target, or 0. */
static uint16_t lid_on_port(const struct route_balance *balance, unsigned port)
{
	struct route_place peer = route_peer(balance->graph, balance->choices->order[0], port);

	return peer.kind == ROUTE_END_PORT ? balance->graph->end_ports[peer.index].lid : 0;
}

static unsigned target_port_count(const struct route_balance *balance)
{
	return balance->graph->switches[balance->choices->order[0]].port_count;
}

static void take_up_lid(struct route_balance *balance, uint16_t lid)
{
	const struct route_graph *graph = balance->graph;
	const struct route_choices *choices = balance->choices;

	for (uint32_t sw = 0; sw < graph->switch_count; sw++)
		balance->sources[sw] = graph->switches[sw].end_port_count;
	for (uint32_t i = choices->count - 1; i > 0; i--) {
		uint32_t sw = choices->order[i];
		uint32_t id = route_port_id(graph, sw, route_table(balance->tables, sw)[lid]);

		balance->exits[sw] = id;
		balance->sources[graph->peers[id].index] += balance->sources[sw];
	}
}

void route_balance_count(struct route_balance *balance)
{
	const struct route_choices *choices = balance->choices;

	for (unsigned port = 1; port <= target_port_count(balance); port++) {
		uint16_t lid = lid_on_port(balance, port);

		if (!lid)
			continue;
		take_up_lid(balance, lid);
		for (uint32_t i = 1; i < choices->count; i++) {
			uint32_t sw = choices->order[i];

			balance->paths[balance->exits[sw]] += balance->sources[sw];
		}
	}
}

/* The links up from a pod are a bundle, and so are those down into it; all others make one more. */
static uint32_t bundle_of(const struct route_net *net, uint32_t sw, const struct route_link *link)
{
	const struct route_node *from = &net->nodes[sw], *to = &net->nodes[link->to];

	if (from->tier == to->tier)
		return 2 * net->count;
	return from->tier < to->tier ? 2 * from->pod : 2 * to->pod + 1;
}

/*
 * Returns whether any link is crowded. None is that has no more paths than an end port's own cable.
 * Where hosts are missing, links are idle and the share is low, and to spread the paths over those
 * links would only spoil the pattern of d-mod-k.
 */
static bool set_limits(struct route_balance *balance)
{
	const struct route_net *net = balance->choices->net;
	g_autofree struct bundle *bundles = g_new0(struct bundle, 2 * net->count + 1);
	bool crowded = false;

	for (uint32_t sw = 0; sw < net->count; sw++) {
		route_foreach_link(link, &net->nodes[sw]) {
			struct bundle *bundle = &bundles[bundle_of(net, sw, link)];

			bundle->paths += balance->paths[route_port_id(net->graph, sw, link->port)];
			bundle->link_count++;
		}
	}
	for (uint32_t sw = 0; sw < net->count; sw++) {
		route_foreach_link(link, &net->nodes[sw]) {
			const struct bundle *bundle = &bundles[bundle_of(net, sw, link)];
			uint32_t id = route_port_id(net->graph, sw, link->port);
			uint32_t share = bundle->paths / MAX(bundle->link_count, 1);

			balance->limits[id] =
				MAX(share + share / SLACK_DIVISOR, net->graph->end_port_count);
			crowded |= balance->paths[id] > balance->limits[id];
		}
	}
	return crowded;
}

/* The port id after `id` on the way to the target, or ROUTE_NO_INDEX. */
static uint32_t next_exit(const struct route_balance *balance, uint32_t id)
{
	uint32_t sw = balance->graph->peers[id].index;

	return sw == balance->choices->order[0] ? ROUTE_NO_INDEX : balance->exits[sw];
}

static bool is_crowded(const struct route_balance *balance, uint32_t id)
{
	for (; id != ROUTE_NO_INDEX; id = next_exit(balance, id))
		if (balance->paths[id] > balance->limits[id])
			return true;
	return false;
}

/* All choices are equally long, so the cheapest adds least to the sum of the squared loads. */
static uint64_t price(struct route_balance *balance, uint32_t id)
{
	uint64_t sum = 0;

	for (; id != ROUTE_NO_INDEX; id = next_exit(balance, id)) {
		sum += balance->paths[id];
		balance->priced_links++;
	}
	return sum;
}

static void add_sources(struct route_balance *balance, uint32_t id, int32_t count)
{
	for (; id != ROUTE_NO_INDEX; id = next_exit(balance, id)) {
		balance->paths[id] += count;
		balance->sources[balance->graph->peers[id].index] += count;
	}
}

/* Moves all that `sw` sends to `lid` onto its cheapest choice. Returns whether that is a change. */
static bool reroute(struct route_balance *balance, uint32_t sw, uint16_t lid)
{
	const uint8_t *ports = route_choices_at(balance->choices, sw);
	uint32_t first_port = route_port_id(balance->graph, sw, 0), old = balance->exits[sw];
	int32_t count = (int32_t)balance->sources[sw];

	add_sources(balance, old, -count);
	uint64_t lowest = price(balance, old);
	for (unsigned i = 0; i < balance->choices->port_counts[sw]; i++) {
		uint64_t offer = price(balance, first_port + ports[i]);

		if (offer < lowest) {
			lowest = offer;
			balance->exits[sw] = first_port + ports[i];
		}
	}
	add_sources(balance, balance->exits[sw], count);
	route_table(balance->tables, sw)[lid] = balance->exits[sw] - first_port;
	return balance->exits[sw] != old;
}

static unsigned improve_lid(struct route_balance *balance, uint16_t lid)
{
	const struct route_choices *choices = balance->choices;
	unsigned moves = 0;

	take_up_lid(balance, lid);
	for (uint32_t i = choices->count - 1; i > 0; i--) {
		uint32_t sw = choices->order[i];

		if (balance->sources[sw] && choices->port_counts[sw] > 1 &&
		    is_crowded(balance, balance->exits[sw]))
			moves += reroute(balance, sw, lid);
	}
	return moves;
}

static unsigned improve_target(struct route_balance *balance, uint32_t target)
{
	unsigned moves = 0;

	route_choices_find(balance->choices, target);
	for (unsigned port = 1; port <= target_port_count(balance); port++)
		if (lid_on_port(balance, port))
			moves += improve_lid(balance, lid_on_port(balance, port));
	return moves;
}

void route_balance_improve(struct route_balance *balance)
{
	const struct route_graph *graph = balance->graph;
	unsigned all_moves = 0;

	for (unsigned pass = 0; pass < MAX_PASSES && set_limits(balance); pass++) {
		unsigned moves = 0;

		for (uint32_t sw = 0; sw < graph->switch_count; sw++)
			if (graph->switches[sw].end_port_count)
				moves += improve_target(balance, sw);
		all_moves += moves;
		if (moves <= all_moves / PROGRESS_DIVISOR ||
		    balance->priced_links > MAX_PRICED_LINKS)
			break;
	}
}
