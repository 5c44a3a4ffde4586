/*
 * The bandwidth between two halves of the host ports of each subnet. Finding the worst halves is
 * NP-hard, so two likely ones are tried: by pod, and by distance from one edge.
 */
#include "topo/check/flow.h"
#include "topo/check/survey.h"

struct halves {
	int64_t *supply;     /* by switch: what it has in the first half, less the second */
	uint64_t local_mbps; /* what crosses inside a switch that has ports in both */
	uint64_t *first_mbps, *total_mbps; /* by subnet */
};

/* Calls for every switch in turn fill the first half of its subnet, and then the second. */
static void split_switch(const struct survey *survey, uint32_t sw, struct halves *halves)
{
	const struct topo_node *node = &survey->topo->nodes[sw];
	uint32_t subnet = node->ports[0].subnet;
	int64_t first = 0, second = 0;

	for (struct topo_end end = { sw, 1 }; end.port <= node->port_count; end.port++) {
		if (survey_use_of(survey, end) != CHECK_TO_HOST)
			continue;

		uint32_t mbps = survey_cable_mbps(survey, node->ports[end.port].cable);

		if (2 * halves->first_mbps[subnet] + mbps > halves->total_mbps[subnet]) {
			second += mbps;
		} else {
			first += mbps;
			halves->first_mbps[subnet] += mbps;
		}
	}
	halves->supply[sw] = first - second;
	halves->local_mbps += MIN(first, second);
}

static uint64_t *sum_subnets(const struct survey *survey)
{
	const struct topo *topo = survey->topo;
	uint64_t *total_mbps = g_new0(uint64_t, topo->subnet_count + 1);

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			const struct topo_port *port =
				topo_port_at(topo, host->interfaces[rail].end);

			total_mbps[port->subnet] += survey_cable_mbps(survey, port->cable);
		}
	}
	return total_mbps;
}

/* Each such pair is a subnet, with one port in each half. */
static void split_back_to_back(const struct survey *survey, struct halves *halves)
{
	const struct topo *topo = survey->topo;

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		if (!survey_is_back_to_back(survey, i))
			continue;
		halves->first_mbps[topo_port_at(topo, topo->cables[i].ends[0])->subnet] =
			survey_cable_mbps(survey, i);
		halves->local_mbps += survey_cable_mbps(survey, i);
	}
}

/* `order` has the switches among its nodes, and may end early with TOPO_NONE. */
static void try_order(struct survey *survey, const uint32_t *order)
{
	const struct topo *topo = survey->topo;
	struct topo_check *check = survey->check;
	g_autofree int64_t *supply = g_new0(int64_t, topo->node_count);
	g_autofree uint64_t *first_mbps = g_new0(uint64_t, topo->subnet_count + 1);
	g_autofree uint64_t *total_mbps = sum_subnets(survey);
	struct halves halves = { supply, 0, first_mbps, total_mbps };
	uint64_t full_mbps = 0;

	split_back_to_back(survey, &halves);
	for (uint32_t i = 0; i < topo->node_count && order[i] != TOPO_NONE; i++)
		if (survey->tier[order[i]] != TOPO_NONE)
			split_switch(survey, order[i], &halves);
	for (uint32_t i = 0; i < topo->subnet_count; i++)
		full_mbps += MIN(first_mbps[i], total_mbps[i] - first_mbps[i]);

	uint64_t mbps = halves.local_mbps + flow_maximum_mbps(topo, survey->routable, supply);

	if (!check->full_bisection_mbps || mbps < check->bisection_mbps) {
		check->bisection_mbps = mbps;
		check->full_bisection_mbps = full_mbps;
	}
}

/* Each subnet in turn, outwards from the switch that is furthest from its first. */
static uint32_t *order_by_distance(const struct survey *survey)
{
	const struct topo_graph *graph = survey->routable;
	uint32_t *order = topo_new_indices(graph->count), *queue = order;
	g_autofree uint32_t *from_first = topo_new_indices(graph->count);
	g_autofree uint32_t *from_edge = topo_new_indices(graph->count);

	for (uint32_t i = 0; i < survey->topo->switch_count; i++) {
		if (from_first[survey->upwards[i]] != TOPO_NONE)
			continue;
		queue[0] = survey->upwards[i];
		from_first[queue[0]] = 0;
		queue[0] = queue[topo_graph_search(graph, queue, 1, from_first, TOPO_NONE) - 1];
		from_edge[queue[0]] = 0;
		queue += topo_graph_search(graph, queue, 1, from_edge, TOPO_NONE);
	}
	return order;
}

/* A ring has no uplinks, and the tiers of a mesh, with hosts on all of them, mean nothing. */
static bool has_uplinks_to_judge(const struct topo_check *check)
{
	return check->oversubscription > 0 &&
	       2 * check->by_tier[0].uses[CHECK_TO_HOST] >= check->host_ports;
}

void survey_bisection(struct survey *survey)
{
	struct topo_check *check = survey->check;
	g_autofree uint32_t *by_distance = order_by_distance(survey);
	g_autofree uint32_t *by_pod = topo_graph_order(survey->graph, check->tiers->pod);

	try_order(survey, by_distance);
	try_order(survey, by_pod);
	if (!has_uplinks_to_judge(check) && check->bisection_mbps)
		check->oversubscription =
			(double)check->full_bisection_mbps / (double)check->bisection_mbps;
}
