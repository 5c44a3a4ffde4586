#include "topo/designs/site.h"

uint32_t site_add_switches(struct topo_site *site, const char *stem, unsigned count, unsigned ports)
{
	uint32_t first = TOPO_NONE;

	for (unsigned i = 0; i < count && !site->error; i++) {
		g_autofree char *name = g_strdup_printf("%s%u", stem, i + 1);
		uint32_t node = topo_add_switch(site->builder, name, ports, &site->error);

		first = MIN(first, node);
	}
	return first;
}

void site_join_ports(struct topo_site *site, struct topo_end a, struct topo_end b)
{
	if (!site->error)
		topo_add_cable(site->builder, a, b, site->uplink, &site->error);
}

void site_join(struct topo_site *site, uint32_t a, uint32_t b, unsigned count)
{
	for (unsigned i = 0; i < count && !site->error; i++)
		site_join_ports(site, (struct topo_end){ a, TOPO_ANY_PORT },
				(struct topo_end){ b, TOPO_ANY_PORT });
}

void site_attach_host(struct topo_site *site, unsigned index, uint32_t leaf)
{
	char name[sizeof("h4294967295")];

	if (site->error)
		return;
	g_snprintf(name, sizeof(name), "h%u", index + 1);

	uint32_t adapter = topo_add_adapter(site->builder, name, 1, &site->error);

	if (adapter != TOPO_NONE)
		topo_add_cable(site->builder, (struct topo_end){ adapter, TOPO_ANY_PORT },
			       (struct topo_end){ leaf, TOPO_ANY_PORT }, site->host_link,
			       &site->error);
}

void site_build_leaf_spine(struct topo_site *site, struct site_leaf_spine shape)
{
	uint32_t leaf = site_add_switches(site, "leaf", shape.leaves,
					  shape.hosts + shape.spines * shape.uplinks);
	uint32_t spine = site_add_switches(site, "spine", shape.spines, shape.spine_ports);

	for (unsigned i = 0; i < shape.leaves / shape.rails * shape.hosts; i++)
		for (unsigned rail = 0; rail < shape.rails; rail++)
			site_attach_host(site, i, leaf + i / shape.hosts * shape.rails + rail);
	for (unsigned i = 0; i < shape.leaves; i++)
		for (unsigned j = 0; j < shape.spines; j++)
			site_join(site, leaf + i, spine + j, shape.uplinks);
}
