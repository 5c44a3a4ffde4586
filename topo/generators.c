/* The generators' shapes, and the table of all that a spec can name. */
#include "topo/designs/presets.h"
#include "topo/draft.h"
#include "topo/generate.h"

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
	leaf = site_add_switches(site, "leaf", k * half, k);
	spine = site_add_switches(site, "spine", k * half, k);
	core = site_add_switches(site, "core", half * half, k);
	for (unsigned i = 0; i < k * half * half; i++)
		site_attach_host(site, i, leaf + i / half);
	/* Within a pod every leaf meets every spine. */
	for (unsigned i = 0; i < k * half; i++)
		for (unsigned j = 0; j < half; j++)
			site_join(site, leaf + i, spine + i / half * half + j, 1);
	/* The n-th spines of all pods share the n-th group of cores. */
	for (unsigned i = 0; i < k * half; i++)
		for (unsigned j = 0; j < half; j++)
			site_join(site, spine + i, core + i % half * half + j, 1);
}

static void build_leaf_spine(struct topo_site *site)
{
	struct site_leaf_spine shape = {
		.leaves = site->values[0],
		.spines = site->values[1],
		.hosts = site->values[2],
		.uplinks = site->values[3],
		.rails = site->values[4],
		.spine_ports = site->values[0] * site->values[3],
	};

	if (shape.leaves % shape.rails)
		topo_fail(&site->error,
			  "%u leaves do not make groups of %u, one for each rail; use leaves=%u",
			  shape.leaves, shape.rails,
			  (shape.leaves / shape.rails + 1) * shape.rails);
	else
		site_build_leaf_spine(site, shape);
}

static uint64_t divide_up(uint64_t a, uint64_t b)
{
	return (a + b - 1) / b;
}

/* The fewest uplinks that leave an access switch no more oversubscribed than asked. */
static unsigned count_uplinks(struct topo_site *site, unsigned hosts, unsigned ratio)
{
	uint64_t down_mbps = (uint64_t)hosts * topo_link_data_mbps(&site->host_link);
	uint64_t uplink_mbps = topo_link_data_mbps(&site->uplink);
	uint64_t count = divide_up(down_mbps, ratio * uplink_mbps);

	if (count * ratio * uplink_mbps != down_mbps)
		topo_warn(
			site->builder, site->builder->place,
			"no number of uplinks gives %u:1, so each access switch has %u, which gives %.3g:1",
			ratio, (unsigned)count, (double)down_mbps / (double)(count * uplink_mbps));
	return (unsigned)count;
}

/*
 * Access switches are shared out among blocks, and hold all of the oversubscription. A block has
 * a pair of aggregation switches if the uplinks split evenly and that leaves two blocks or more.
 */
static void build_three_tier(struct topo_site *site)
{
	unsigned accesses = site->values[0], aggregations = site->values[1];
	unsigned cores = site->values[2], hosts = site->values[3];
	unsigned uplinks = count_uplinks(site, hosts, site->values[4]);
	unsigned homes = uplinks % 2 == 0 && aggregations % 2 == 0 && aggregations >= 4 ? 2 : 1;
	unsigned blocks = aggregations / homes;
	unsigned down = (unsigned)divide_up(accesses, blocks) * (uplinks / homes);
	unsigned trunk = (unsigned)divide_up(down, cores);

	if (accesses < blocks)
		topo_fail(
			&site->error,
			"%u access switches leave some of the %u aggregation switches empty; use access=%u",
			accesses, aggregations, blocks);

	uint32_t access = site_add_switches(site, "access", accesses, hosts + uplinks);
	uint32_t aggregation =
		site_add_switches(site, "aggregation", aggregations, down + trunk * cores);
	uint32_t core = site_add_switches(site, "core", cores, trunk * aggregations);

	for (unsigned i = 0; i < accesses * hosts; i++)
		site_attach_host(site, i, access + i / hosts);
	for (unsigned i = 0; i < accesses; i++)
		for (unsigned j = 0; j < homes; j++)
			site_join(site, access + i, aggregation + i * blocks / accesses * homes + j,
				  uplinks / homes);
	for (unsigned i = 0; i < aggregations; i++)
		for (unsigned j = 0; j < cores; j++)
			site_join(site, aggregation + i, core + j, trunk);
}

static void build_single(struct topo_site *site)
{
	uint32_t only = site_add_switches(site, "sw", 1, site->values[0]);

	for (unsigned i = 0; i < site->values[0]; i++)
		site_attach_host(site, i, only);
}

/* Port 1 faces h1, and port 2 faces h2. */
static void build_chain(struct topo_site *site)
{
	uint32_t first = site_add_switches(site, "sw", site->values[0], 2);

	site_attach_host(site, 0, first);
	for (unsigned i = 1; i < site->values[0]; i++)
		site_join(site, first + i - 1, first + i, 1);
	site_attach_host(site, 1, first + site->values[0] - 1);
}

/* Port 1 has the host, port 2 leads to the next switch, and port 3 to the one before. */
static void build_ring(struct topo_site *site)
{
	unsigned count = site->values[0];
	uint32_t first = site_add_switches(site, "sw", count, 3);

	for (unsigned i = 0; i < count; i++)
		site_attach_host(site, i, first + i);
	for (unsigned i = 0; i < count; i++)
		site_join_ports(site, (struct topo_end){ first + i, 2 },
				(struct topo_end){ first + (i + 1) % count, 3 });
}

const struct topo_generator topo_generators[] = {
	/* Beyond k=56 there are not enough LIDs. */
	{ "fat-tree", build_fat_tree, .keys = { { "k", 4, 2, 56 } } },
	{ "leaf-spine", build_leaf_spine,
	  .keys = {
		  { "leaves", 4, 1, TOPO_MAX_PORTS },
		  { "spines", 2, 1, TOPO_MAX_PORTS },
		  { "hosts", 4, 1, TOPO_MAX_PORTS },
		  { "uplinks", 1, 1, TOPO_MAX_PORTS },
		  { "rails", 1, 1, TOPO_MAX_ADAPTERS },
	  } },
	{ "three-tier", build_three_tier,
	  .keys = {
		  { "access", 4, 1, TOPO_MAX_NODES / 2 },
		  { "aggregation", 2, 1, TOPO_MAX_PORTS },
		  { "cores", 2, 1, TOPO_MAX_PORTS },
		  { "hosts", 4, 1, TOPO_MAX_PORTS },
		  { "oversubscription", 4, 1, TOPO_MAX_PORTS },
	  } },
	{ "single", build_single, .keys = { { "hosts", 2, 1, TOPO_MAX_PORTS } } },
	{ "chain", build_chain, .keys = { { "switches", 5, 1, TOPO_MAX_NODES - 2 } } },
	{ "ring", build_ring, .keys = { { "switches", 5, 2, TOPO_MAX_NODES / 2 } } },

	/* A preset has as many pods at most as its top tier has ports for. */
	{ "h200-2k", preset_build_h200, .keys = { { "pods", 8, 1, 31 } },
	  .mini_keys = { { "pods", 2, 1, 8 } }, .uplink_speed = "XDR" },
	{ "h100-10k", preset_build_h100, .keys = { { "pods", 5, 1, 8 } },
	  .mini_keys = { { "pods", 3, 1, 5 } } },
	{ "xdr-144", preset_build_xdr, .keys = { { "units", 2, 1, 18 } },
	  .mini_keys = { { "units", 2, 1, 4 } }, .speed = "XDR", .pods_key = "units" },
	{ 0 },
};
