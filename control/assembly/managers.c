#include "control/assembly/managers.h"

#include "control/assembly/nodes.h"
#include "topo/management.h"

bool assembly_host_is_cabled(const struct topo_host *host)
{
	for (unsigned i = 0; i < host->interface_count; i++)
		if (host->interfaces[i].subnet != TOPO_NONE)
			return true;
	return false;
}

/* A standby's host can become the first, where the master is by default. */
static void add_place(GArray *places, struct topo_end end, unsigned priority, bool is_standby)
{
	const struct manager_place place = { end, priority, is_standby };

	for (unsigned i = 0; i < places->len; i++)
		if (topo_end_equal(g_array_index(places, struct manager_place, i).end, end))
			return;
	if (end.node != TOPO_NONE)
		g_array_append_val(places, place);
}

/* A host that `patch` has left without cables is in no subnet, but keeps its manager. */
static void add_uncabled(GArray *places, const struct topo_host *host, unsigned priority,
			 bool is_standby)
{
	if (host->interface_count && !assembly_host_is_cabled(host))
		add_place(places, host->interfaces[0].end, priority, is_standby);
}

GArray *assembly_managers(const struct topo *topo)
{
	GArray *places = g_array_new(false, false, sizeof(struct manager_place));

	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
		add_place(places, assembly_manager_port(topo, subnet), topo_master_priority(topo),
			  false);
	if (topo->sm.host != TOPO_NONE)
		add_uncabled(places, &topo->hosts[topo->sm.host], topo_master_priority(topo),
			     false);
	for (unsigned i = 0; i < topo->sm.standbys->len; i++) {
		struct topo_standby standby =
			g_array_index(topo->sm.standbys, struct topo_standby, i);

		for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
			add_place(places,
				  assembly_infiniband_port(&topo->hosts[standby.host], subnet),
				  standby.priority, true);
		add_uncabled(places, &topo->hosts[standby.host], standby.priority, true);
	}
	return places;
}
