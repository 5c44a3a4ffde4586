/* Cables that do not link, and hosts that neither switches nor gateways join to the rest. */
#include "topo/check/survey.h"
#include "topo/speeds.h"

static void find_down_cables(const struct topo *topo, struct topo_check *check)
{
	struct examples down = { 0 };

	for (uint32_t cable = 0; cable < topo->cable_count; cable++) {
		if (topo_cable_links(topo, cable))
			continue;
		g_array_append_val(check->down_cables, cable);
		examples_add_cable(&down, topo, cable);
	}
	if (!down.count)
		return;

	g_autofree char *why =
		topo_why_no_link(topo, g_array_index(check->down_cables, uint32_t, 0));

	examples_report(&down, check->problems, "%u %s down (%s%s)", down.count,
			survey_plural(down.count, "cable stays", "cables stay"),
			survey_plural(down.count, "", "the first has "), why);
}

/* An island is a subnet, with those that gateways join to it. TOPO_NONE for a port in none. */
static uint32_t island_of(const struct topo *topo, const uint32_t *islands,
			  const struct topo_host *host, unsigned rail)
{
	const struct topo_interface *interface = &host->interfaces[rail];

	return topo_port_links(topo, interface->end) ? islands[interface->subnet] : TOPO_NONE;
}

static void join_islands(const struct topo *topo, uint32_t *islands,
			 const struct topo_host *gateway)
{
	uint32_t first = TOPO_NONE;

	for (unsigned rail = 0; rail < gateway->interface_count; rail++) {
		uint32_t island = island_of(topo, islands, gateway, rail);

		first = first == TOPO_NONE ? island : first;
		for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
			if (islands[subnet] == island)
				islands[subnet] = first;
	}
}

/* By subnet. */
static uint32_t *find_islands(const struct topo *topo)
{
	uint32_t *islands = g_new0(uint32_t, topo->subnet_count + 1);

	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
		islands[subnet] = subnet;
	for (uint32_t host = 0; host < topo->host_count; host++)
		if (topo->hosts[host].is_gateway)
			join_islands(topo, islands, &topo->hosts[host]);
	return islands;
}

/* Among its first `count` interfaces. */
static bool is_on_island(const struct topo *topo, const uint32_t *islands,
			 const struct topo_host *host, unsigned count, uint32_t island)
{
	for (unsigned rail = 0; rail < count; rail++)
		if (island_of(topo, islands, host, rail) == island)
			return true;
	return false;
}

static uint32_t island_with_most_hosts(const struct topo *topo, const uint32_t *islands)
{
	g_autofree uint32_t *hosts = g_new0(uint32_t, topo->subnet_count + 1);
	uint32_t best = 0;

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++) {
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			uint32_t island = island_of(topo, islands, host, rail);

			if (island != TOPO_NONE && !is_on_island(topo, islands, host, rail, island))
				hosts[island]++;
		}
	}
	for (uint32_t island = 0; island < topo->subnet_count; island++)
		if (hosts[island] > hosts[best])
			best = island;
	return best;
}

/* Several islands are sound as long as one of them reaches every host, as a rail does. */
static void find_stranded_hosts(const struct topo *topo, struct topo_check *check)
{
	g_autofree uint32_t *islands = find_islands(topo);
	uint32_t largest = island_with_most_hosts(topo, islands);
	struct examples stranded = { 0 };

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		if (!is_on_island(topo, islands, host, host->interface_count, largest))
			examples_add(&stranded, "%s", host->name);
	examples_report(&stranded, check->problems,
			"%u of the %u hosts %s no path to the largest subnet%s", stranded.count,
			topo->host_count, survey_plural(stranded.count, "has", "have"),
			topo->networks->len ? ", not even through a gateway" : "");
}

void survey_reach(struct survey *survey)
{
	find_down_cables(survey->topo, survey->check);
	find_stranded_hosts(survey->topo, survey->check);
}
