/* The shapes. Every cable takes the lowest free ports, so the order of laying is the port plan. */
#include "topo/generate.h"

/* Adds `stem`1 to `stem`N and returns the first; the others follow it. */
static uint32_t add_switches(struct topo_site *site, const char *stem, unsigned count,
			     unsigned ports)
{
	uint32_t first = TOPO_NONE;

	for (unsigned i = 0; i < count && !site->error; i++) {
		g_autofree char *name = g_strdup_printf("%s%u", stem, i + 1);
		uint32_t node = topo_add_switch(site->builder, name, ports, &site->error);

		first = MIN(first, node);
	}
	return first;
}

static void lay(struct topo_site *site, uint32_t a, uint32_t b, struct topo_link link)
{
	if (!site->error)
		topo_add_cable(site->builder, (struct topo_end){ a, TOPO_ANY_PORT },
			       (struct topo_end){ b, TOPO_ANY_PORT }, link, &site->error);
}

static void join_switches(struct topo_site *site, uint32_t a, uint32_t b)
{
	lay(site, a, b, site->uplink);
}

/* Gives the host with this index, from 0, one more adapter, cabled to `leaf`. */
static void attach_host(struct topo_site *site, unsigned index, uint32_t leaf)
{
	char name[sizeof("h4294967295")];

	if (site->error)
		return;
	g_snprintf(name, sizeof(name), "h%u", index + 1);
	lay(site, topo_add_adapter(site->builder, name, 1, &site->error), leaf, site->host_link);
}

static void build_fat_tree(struct topo_site *site)
{
	unsigned k = site->values[0], half = k / 2;
	uint32_t leaf, spine, core;

	if (k % 2) {
		topo_fail(&site->error,
			  "k is %u, but half of a switch's ports face up; use %u or %u", k, k - 1,
			  k + 1);
		return;
	}
	leaf = add_switches(site, "leaf", k * half, k);
	spine = add_switches(site, "spine", k * half, k);
	core = add_switches(site, "core", half * half, k);
	for (unsigned i = 0; i < k * half * half; i++)
		attach_host(site, i, leaf + i / half);
	/* Within a pod every leaf meets every spine. */
	for (unsigned i = 0; i < k * half; i++)
		for (unsigned j = 0; j < half; j++)
			join_switches(site, leaf + i, spine + i / half * half + j);
	/* The n-th spines of all pods share the n-th group of cores. */
	for (unsigned i = 0; i < k * half; i++)
		for (unsigned j = 0; j < half; j++)
			join_switches(site, spine + i, core + i % half * half + j);
}

static void build_leaf_spine(struct topo_site *site)
{
	unsigned leaves = site->values[0], spines = site->values[1], hosts = site->values[2];
	unsigned uplinks = site->values[3], rails = site->values[4];
	uint32_t leaf, spine;

	if (leaves % rails) {
		topo_fail(&site->error,
			  "%u leaves do not make groups of %u, one for each rail; use leaves=%u",
			  leaves, rails, (leaves / rails + 1) * rails);
		return;
	}
	leaf = add_switches(site, "leaf", leaves, hosts + spines * uplinks);
	spine = add_switches(site, "spine", spines, leaves * uplinks);
	for (unsigned i = 0; i < leaves / rails * hosts; i++)
		for (unsigned rail = 0; rail < rails; rail++)
			attach_host(site, i, leaf + i / hosts * rails + rail);
	for (unsigned i = 0; i < leaves; i++)
		for (unsigned j = 0; j < spines * uplinks; j++)
			join_switches(site, leaf + i, spine + j / uplinks);
}

static void build_single(struct topo_site *site)
{
	uint32_t only = add_switches(site, "sw", 1, site->values[0]);

	for (unsigned i = 0; i < site->values[0]; i++)
		attach_host(site, i, only);
}

/* Port 1 faces h1, and port 2 faces h2. */
static void build_chain(struct topo_site *site)
{
	uint32_t first = add_switches(site, "sw", site->values[0], 2);

	attach_host(site, 0, first);
	for (unsigned i = 1; i < site->values[0]; i++)
		join_switches(site, first + i - 1, first + i);
	attach_host(site, 1, first + site->values[0] - 1);
}

/* Port 1 has the host, port 2 leads to the next switch, and port 3 to the one before. */
static void build_ring(struct topo_site *site)
{
	unsigned count = site->values[0];
	uint32_t first = add_switches(site, "sw", count, 3);

	for (unsigned i = 0; i < count; i++)
		attach_host(site, i, first + i);
	for (unsigned i = 0; i < count && !site->error; i++)
		topo_add_cable(site->builder, (struct topo_end){ first + i, 2 },
			       (struct topo_end){ first + (i + 1) % count, 3 }, site->uplink,
			       &site->error);
}

const struct topo_generator topo_generators[] = {
	/* Beyond k=56 there are not enough LIDs. */
	{ "fat-tree", build_fat_tree, { { "k", 4, 2, 56 } } },
	{ "leaf-spine",
	  build_leaf_spine,
	  {
		  { "leaves", 4, 1, TOPO_MAX_PORTS },
		  { "spines", 2, 1, TOPO_MAX_PORTS },
		  { "hosts", 4, 1, TOPO_MAX_PORTS },
		  { "uplinks", 1, 1, TOPO_MAX_PORTS },
		  { "rails", 1, 1, TOPO_MAX_ADAPTERS },
	  } },
	{ "single", build_single, { { "hosts", 2, 1, TOPO_MAX_PORTS } } },
	{ "chain", build_chain, { { "switches", 5, 1, TOPO_MAX_NODES - 2 } } },
	{ "ring", build_ring, { { "switches", 5, 2, TOPO_MAX_NODES / 2 } } },
	{ 0 },
};
