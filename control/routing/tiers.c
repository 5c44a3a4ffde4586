#include "control/routing/tiers.h"

/*
 * For each link: the end ports that are nearer to its far switch, less those nearer to its own,
 * leaving out the end ports of these two. It is positive on a link towards the middle.
 */
static int32_t *measure_pull(const struct route_net *net)
{
	int32_t *pull = g_new0(int32_t, net->graph->port_id_count);
	g_autofree uint32_t *distance = g_new(uint32_t, net->count);
	g_autofree uint32_t *queue = g_new(uint32_t, net->count);

	for (uint32_t far = 0; far < net->count; far++) {
		int32_t weight = (int32_t)net->nodes[far].end_port_count;

		if (!weight)
			continue;
		route_net_forget(net, distance);
		queue[0] = far;
		distance[far] = 0;
		uint32_t count = route_net_search(net, queue, 1, distance);
		for (uint32_t i = 1; i < count; i++) {
			uint32_t sw = queue[i];

			route_foreach_link(link, &net->nodes[sw])
				if (link->to != far)
					pull[link - net->links] +=
						weight *
						(int32_t)(distance[sw] - distance[link->to]);
		}
	}
	return pull;
}

/* End ports alone do not make a leaf: spines have them too, but half their links lead outwards. */
static bool is_leaf(const struct route_net *net, uint32_t sw, const int32_t *pull)
{
	unsigned inwards = 0, outwards = 0;

	route_foreach_link(link, &net->nodes[sw]) {
		inwards += pull[link - net->links] > 0;
		outwards += pull[link - net->links] < 0;
	}
	return inwards > 2 * outwards;
}

/* By its distance from the leaves, a leaf whose hosts are all off would pass for a core. */
static bool is_empty_leaf(const struct route_net *net, uint32_t sw, const int32_t *pull,
			  const uint32_t *tier)
{
	route_foreach_link(link, &net->nodes[sw])
		if (tier[link->to] != 1 || pull[link - net->links] <= 0)
			return false;
	return tier[sw] == 2;
}

void route_tiers_assign(struct route_net *net)
{
	g_autofree int32_t *pull = measure_pull(net);
	g_autofree uint32_t *tier = g_new(uint32_t, net->count);
	g_autofree uint32_t *queue = g_new(uint32_t, net->count);

	route_net_forget(net, tier);
	/* The second round serves parts with no middle, such as a ring or a lone switch. */
	for (int round = 0; round < 2; round++) {
		uint32_t count = 0;

		for (uint32_t sw = 0; sw < net->count; sw++) {
			if (tier[sw] != ROUTE_FAR || !net->nodes[sw].end_port_count)
				continue;
			if (round == 1 || is_leaf(net, sw, pull)) {
				tier[sw] = 0;
				queue[count++] = sw;
			}
		}
		route_net_search(net, queue, count, tier);
	}
	for (uint32_t sw = 0; sw < net->count; sw++)
		net->nodes[sw].tier =
			tier[sw] == ROUTE_FAR || is_empty_leaf(net, sw, pull, tier) ? 0 : tier[sw];
}

/* Counts `leaf` for itself and for every switch above it. `last` keeps it from counting twice. */
static void count_leaf(const struct route_net *net, uint32_t leaf, uint32_t *below, uint32_t *last,
		       uint32_t *queue)
{
	uint32_t count = 1;

	queue[0] = leaf;
	for (uint32_t head = 0; head < count; head++) {
		const struct route_node *node = &net->nodes[queue[head]];

		below[queue[head]]++;
		route_foreach_link(link, node) {
			if (net->nodes[link->to].tier <= node->tier || last[link->to] == leaf)
				continue;
			last[link->to] = leaf;
			queue[count++] = link->to;
		}
	}
}

char *route_tiers_misfit(const struct route_net *net)
{
	g_autofree uint32_t *below = g_new0(uint32_t, net->count);
	g_autofree uint32_t *last = g_new(uint32_t, net->count);
	g_autofree uint32_t *queue = g_new(uint32_t, net->count);
	uint32_t leaf_count = 0, most = 0;

	route_net_forget(net, last);
	for (uint32_t sw = 0; sw < net->count; sw++) {
		if (net->nodes[sw].tier == 0 && net->nodes[sw].end_port_count) {
			count_leaf(net, sw, below, last, queue);
			leaf_count++;
		}
	}
	for (uint32_t sw = 0; sw < net->count; sw++)
		most = MAX(most, below[sw]);
	if (leaf_count == 0 || 2 * most > leaf_count)
		return NULL;
	if (most == 1)
		return g_strdup_printf("the fabric is no fat-tree: no switch lies above any two "
				       "of its %u leaves",
				       leaf_count);
	return g_strdup_printf("the fabric is no fat-tree: no switch lies above more than %u of "
			       "its %u leaves",
			       most, leaf_count);
}

/* Gives `start`, and all that cables between tiers join to it, the label `start`. */
static void label_part(const struct route_net *net, uint32_t start, uint32_t *part, uint32_t *queue)
{
	uint32_t count = 1;

	queue[0] = part[start] = start;
	for (uint32_t head = 0; head < count; head++) {
		const struct route_node *node = &net->nodes[queue[head]];

		route_foreach_link(link, node) {
			if (net->nodes[link->to].tier == node->tier || part[link->to] == start)
				continue;
			part[link->to] = start;
			queue[count++] = link->to;
		}
	}
}

void route_tiers_drop_side_links(struct route_net *net)
{
	g_autofree uint32_t *part = g_new(uint32_t, net->count);
	g_autofree uint32_t *queue = g_new(uint32_t, net->count);

	route_net_forget(net, part);
	for (uint32_t sw = 0; sw < net->count; sw++)
		if (part[sw] == ROUTE_FAR)
			label_part(net, sw, part, queue);
	for (uint32_t sw = 0; sw < net->count; sw++) {
		struct route_node *node = &net->nodes[sw];
		unsigned kept = 0;

		route_foreach_link(link, node)
			if (net->nodes[link->to].tier != node->tier || part[link->to] != part[sw])
				node->links[kept++] = *link;
		node->link_count = kept;
	}
}
