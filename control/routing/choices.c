#include "control/routing/choices.h"

#include <assert.h>

/* How a switch can set out on its shortest paths to the target. */
struct route_label {
	uint32_t distance;
	uint32_t rank;
	bool goes_up;
	bool goes_down;
};

struct route_choices *route_choices_new(const struct route_net *net)
{
	struct route_choices *choices = g_new0(struct route_choices, 1);

	choices->net = net;
	choices->order = g_new(uint32_t, net->count);
	choices->port_counts = g_new0(uint8_t, net->count);
	choices->ports = g_new(uint8_t, net->graph->port_id_count);
	choices->labels = g_new(struct route_label, net->count);
	return choices;
}

void route_choices_free(struct route_choices *choices)
{
	g_free(choices->order);
	g_free(choices->port_counts);
	g_free(choices->ports);
	g_free(choices->labels);
	g_free(choices);
}

/* Offers the paths of `sw` to its neighbours. One above may use them only if they go on down. */
static void offer_paths(struct route_choices *choices, uint32_t sw)
{
	const struct route_label here = choices->labels[sw];

	route_foreach_link(link, &choices->net->nodes[sw]) {
		struct route_label *there = &choices->labels[link->to];
		bool above = there->rank < here.rank;

		if (there->distance <= here.distance || (above && !here.goes_down))
			continue;
		if (there->distance == ROUTE_FAR) {
			there->distance = here.distance + 1;
			choices->order[choices->count++] = link->to;
		}
		there->goes_down |= above;
		there->goes_up |= !above;
	}
}

/* A table cannot tell where a packet came from, so a link down must end where nothing goes up. */
static unsigned list_ports(struct route_choices *choices, uint32_t sw)
{
	const struct route_label here = choices->labels[sw];
	uint8_t *ports = route_choices_at(choices, sw);
	unsigned count = 0;

	route_foreach_link(link, &choices->net->nodes[sw]) {
		const struct route_label *there = &choices->labels[link->to];

		if (there->distance == here.distance - 1 &&
		    (there->rank > here.rank ? !there->goes_up : here.goes_up))
			ports[count++] = link->port;
	}
	return count;
}

/* Makes one switch below `sw`, which could go either way, give up its paths upwards. */
static void force_descent(struct route_choices *choices, uint32_t sw)
{
	const struct route_label here = choices->labels[sw];

	route_foreach_link(link, &choices->net->nodes[sw]) {
		struct route_label *there = &choices->labels[link->to];

		if (there->distance == here.distance - 1 && there->rank > here.rank &&
		    there->goes_down) {
			there->goes_up = false;
			return;
		}
	}
}

void route_choices_find(struct route_choices *choices, uint32_t target)
{
	const struct route_net *net = choices->net;

	for (uint32_t sw = 0; sw < net->count; sw++)
		choices->labels[sw] =
			(struct route_label){ .distance = ROUTE_FAR, .rank = net->nodes[sw].rank };
	choices->labels[target].distance = 0;
	choices->labels[target].goes_down = true;
	choices->order[0] = target;
	choices->count = 1;
	for (uint32_t head = 0; head < choices->count; head++)
		offer_paths(choices, choices->order[head]);

	/* Farthest first, so that a switch is forced before its own ports are listed. */
	for (uint32_t i = choices->count - 1; i > 0; i--) {
		uint32_t sw = choices->order[i];
		unsigned count = list_ports(choices, sw);

		if (count == 0) {
			force_descent(choices, sw);
			count = list_ports(choices, sw);
		}
		assert(count > 0);
		choices->port_counts[sw] = count;
	}
}
