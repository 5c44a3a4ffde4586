#include "control/assembly/managers.h"

#include "control/assembly/nodes.h"
#include "topo/management.h"

static void add_place(GArray *places, struct topo_end end, unsigned priority, bool is_standby)
{
	const struct manager_place place = { end, priority, is_standby };

	if (end.node != TOPO_NONE)
		g_array_append_val(places, place);
}

GArray *assembly_managers(const struct topo *topo)
{
	GArray *places = g_array_new(false, false, sizeof(struct manager_place));

	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
		add_place(places, assembly_manager_port(topo, subnet), topo_master_priority(topo),
			  false);
	for (unsigned i = 0; i < topo->sm.standbys->len; i++) {
		struct topo_standby standby =
			g_array_index(topo->sm.standbys, struct topo_standby, i);

		for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
			add_place(places, assembly_host_port(&topo->hosts[standby.host], subnet),
				  standby.priority, true);
	}
	return places;
}
