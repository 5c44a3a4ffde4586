/* Where the ports of each tier lead, and how oversubscribed that leaves it. */
#include "topo/check/survey.h"

struct tally {
	uint32_t ports[CHECK_USE_COUNT];
	uint64_t mbps[CHECK_USE_COUNT];
};

enum check_use survey_use_of(const struct survey *survey, struct topo_end end)
{
	uint32_t peer = topo_peer(survey->topo, end).node;

	if (peer == TOPO_NONE)
		return CHECK_FREE;
	if (survey->tier[peer] == TOPO_NONE)
		return survey->topo->nodes[peer].host == TOPO_NONE ? CHECK_OTHER : CHECK_TO_HOST;
	if (survey->tier[peer] == survey->tier[end.node])
		return CHECK_SIDE;
	return survey->tier[peer] < survey->tier[end.node] ? CHECK_DOWN : CHECK_UP;
}

bool survey_next_row(const struct survey *survey, struct survey_row *row)
{
	row->switches = row->switches ? row->switches + row->count : survey->upwards;
	if (row->switches == survey->upwards + survey->topo->switch_count)
		return false;
	row->tier = survey->tier[row->switches[0]];
	row->count = survey->check->by_tier[row->tier].switches;
	return true;
}

static struct tally tally_switch(const struct survey *survey, uint32_t sw)
{
	const struct topo_node *node = &survey->topo->nodes[sw];
	struct tally tally = { 0 };

	for (unsigned port = 1; port <= node->port_count; port++) {
		enum check_use use = survey_use_of(survey, (struct topo_end){ sw, port });

		tally.ports[use]++;
		if (use != CHECK_FREE)
			tally.mbps[use] += survey_cable_mbps(survey, node->ports[port].cable);
	}
	return tally;
}

static void add_to_tier(struct check_tier *tier, const struct tally *tally)
{
	uint64_t down_mbps = tally->mbps[CHECK_TO_HOST] + tally->mbps[CHECK_DOWN];

	for (enum check_use use = 0; use < CHECK_USE_COUNT; use++) {
		tier->ports += tally->ports[use];
		tier->uses[use] += tally->ports[use];
		tier->most[use] = MAX(tier->most[use], tally->ports[use]);
		if (!tier->switches || tally->ports[use] < tier->least[use])
			tier->least[use] = tally->ports[use];
	}
	tier->switches++;
	tier->down_mbps += down_mbps;
	tier->up_mbps += tally->mbps[CHECK_UP];
	if (tally->mbps[CHECK_UP])
		tier->oversubscription = MAX(tier->oversubscription,
					     (double)down_mbps / (double)tally->mbps[CHECK_UP]);
}

/* Every host sends up at its full rate, and a switch spreads that over its uplinks by theirs. */
static void pass_load_up(struct survey *survey, uint32_t sw, const struct tally *tally,
			 double *load_mbps)
{
	const struct topo_graph *graph = survey->graph;

	if (!tally->mbps[CHECK_UP])
		return;

	double ratio = (load_mbps[sw] + (double)tally->mbps[CHECK_TO_HOST]) /
		       (double)tally->mbps[CHECK_UP];

	survey->check->oversubscription = MAX(survey->check->oversubscription, ratio);
	topo_foreach_link(link, graph, sw)
		if (survey->tier[graph->to[link]] > survey->tier[sw])
			load_mbps[graph->to[link]] +=
				ratio * survey_cable_mbps(survey, graph->cables[link]);
}

/* A switch with fewer uplinks than most of its tier has probably lost some. */
static void find_short_switches(struct survey *survey, struct survey_row row,
				const uint8_t *uplinks)
{
	const uint32_t *switches = row.switches;
	uint32_t having[TOPO_MAX_PORTS + 1] = { 0 }, usual = 0;
	struct examples found = { 0 };

	for (uint32_t i = 0; i < row.count; i++)
		if (++having[uplinks[switches[i]]] > row.count / 2)
			usual = uplinks[switches[i]];
	for (uint32_t i = 0; i < row.count; i++)
		if (uplinks[switches[i]] < usual)
			examples_add(&found, "%s has %u", survey->topo->nodes[switches[i]].name,
				     uplinks[switches[i]]);
	examples_report(&found, survey->check->warnings, "%u %s %s fewer uplinks than the usual %u",
			found.count, topo_tier_name(row.tier).text,
			survey_plural(found.count, "switch has", "switches have"), usual);
}

/* Switches are compared with those of their own network. */
static void compare_uplinks(struct survey *survey, struct survey_row row, const uint8_t *uplinks)
{
	g_autofree uint32_t *switches = g_new(uint32_t, row.count + 1);

	for (unsigned network = 0; network <= survey->topo->networks->len; network++) {
		struct survey_row part = { switches, 0, row.tier };

		for (uint32_t i = 0; i < row.count; i++)
			if (survey_is_in_network(survey->topo,
						 (struct topo_end){ row.switches[i], 0 }, network))
				switches[part.count++] = row.switches[i];
		find_short_switches(survey, part, uplinks);
	}
}

void survey_ports(struct survey *survey)
{
	const struct topo *topo = survey->topo;
	struct check_tier *by_tier = survey->check->by_tier;
	g_autofree double *load_mbps = g_new0(double, topo->node_count);
	g_autofree uint8_t *uplinks = g_new0(uint8_t, topo->node_count);

	for (uint32_t i = 0; i < topo->switch_count; i++) {
		uint32_t sw = survey->upwards[i];
		struct tally tally = tally_switch(survey, sw);

		add_to_tier(&by_tier[survey->tier[sw]], &tally);
		pass_load_up(survey, sw, &tally, load_mbps);
		uplinks[sw] = (uint8_t)tally.ports[CHECK_UP];
	}
	for (struct survey_row row = { 0 }; survey_next_row(survey, &row);)
		compare_uplinks(survey, row, uplinks);
}
