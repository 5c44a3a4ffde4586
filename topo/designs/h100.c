/*
 * h100-10k. A pod is two blocks, each with half of the rails; in a block every leaf meets every
 * spine. The j-th spines of all blocks share the cores of plane j. The g-th cores of all planes
 * are core group g, and each is cabled to its counterparts in the other groups.
 */
#include "topo/designs/presets.h"
#include "topo/draft.h"

enum {
	BLOCKS = 2, /* in a pod */
	PUBLISHED_PODS = 5,
	PUBLISHED_HOSTS = 1250,

	COMPUTE_PKEY = 0x10,
	STORAGE_PKEY = 0x20,
	STORAGE_SL = 1,
	PACKET_BLOCKS = 65, /* of 64 bytes, in a full packet */
	HIGH_LIMIT = 16,    /* so storage keeps about one packet in 16 */
};

struct shape {
	unsigned half; /* of a leaf's or spine's ports; also the leaves, or spines, of a block */
	unsigned rails;
	unsigned core_groups;
	unsigned core_ports;
	unsigned mesh_cables; /* between two cores, as far as ports are left */
};

static const struct shape full = { 32, 8, 8, 64, 3 }, mini = { 2, 2, 2, 10, 1 };

/* Leaves are numbered by pod, then by group, then by rail. */
static void attach_hosts(struct topo_site *site, const struct shape *shape, uint32_t leaf,
			 unsigned count)
{
	site->host_link.length_mm = PRESET_HOST_CABLE_MM;
	for (unsigned i = 0; i < count; i++)
		for (unsigned rail = 0; rail < shape->rails; rail++)
			site_attach_host(site, i, leaf + i / shape->half * shape->rails + rail);
}

static void join_blocks(struct topo_site *site, const struct shape *shape, uint32_t leaf,
			uint32_t spine, unsigned count)
{
	site->uplink.length_mm = PRESET_SPINE_CABLE_MM;
	for (unsigned i = 0; i < count; i++) {
		unsigned pod = i / (BLOCKS * shape->half), rail = i % shape->rails;
		unsigned block = pod * BLOCKS + rail * BLOCKS / shape->rails;

		for (unsigned j = 0; j < shape->half; j++)
			site_join(site, leaf + i, spine + block * shape->half + j, 1);
	}
}

static void join_planes(struct topo_site *site, const struct shape *shape, uint32_t spine,
			uint32_t core, unsigned count)
{
	site->uplink.length_mm = PRESET_CORE_CABLE_MM;
	for (unsigned i = 0; i < count; i++)
		for (unsigned group = 0; group < shape->core_groups; group++)
			site_join(site, spine + i, core + group * shape->half + i % shape->half,
				  shape->half / shape->core_groups);
}

/* The mesh takes the highest ports, so that the low ones stay free for further pods. */
static void join_cores(struct topo_site *site, const struct shape *shape, uint32_t core,
		       unsigned pods)
{
	unsigned groups = shape->core_groups, top = shape->core_ports;
	unsigned left = top - pods * BLOCKS * shape->half / groups;
	unsigned cables = MIN(shape->mesh_cables, left / (groups - 1));

	site->uplink.length_mm = PRESET_CORE_MESH_CABLE_MM;
	for (unsigned i = 0; i < groups * shape->half; i++)
		for (unsigned own = i / shape->half, other = own + 1; other < groups; other++)
			for (unsigned k = 0; k < cables; k++)
				site_join_ports(
					site,
					(struct topo_end){ core + i,
							   top - k * (groups - 1) - (other - 1) },
					(struct topo_end){ core + i + (other - own) * shape->half,
							   top - k * (groups - 1) - own });
}

static void place_managers(struct topo_builder *builder, unsigned standby_index)
{
	g_autofree char *name = g_strdup_printf("h%u", standby_index + 1);
	struct topo_mention standby = { .name = g_string_chunk_insert(builder->strings, name),
					.place = builder->place };

	builder->sm_host = "h1";
	builder->sm_place = builder->place;
	g_array_append_val(builder->standbys, standby);
}

static void add_partitions(struct topo_policy *policy)
{
	topo_policy_reset_partitions(policy, TOPO_FULL);

	struct topo_partition *compute = topo_partition_add(policy, "compute", COMPUTE_PKEY, NULL);
	struct topo_partition *storage = topo_partition_add(policy, "storage", STORAGE_PKEY, NULL);

	topo_partition_admit(compute, TOPO_ALL_ADAPTERS, TOPO_FULL);
	topo_partition_admit(storage, TOPO_ALL_ADAPTERS, TOPO_FULL);
	storage->has_ipoib = true;
	storage->broadcast.sl = STORAGE_SL;
}

/* Compute is on SL 0, and so on VL 0, the only one of high priority. */
static void put_compute_first(struct topo_policy *policy)
{
	policy->qos = g_new0(struct topo_qos, 1);
	for (unsigned sl = 0; sl < TOPO_SL_COUNT; sl++)
		policy->qos->sl_to_vl[sl] = sl % TOPO_DATA_VLS;
	policy->qos->high[0] = (struct topo_weight){ 0, 3 * PACKET_BLOCKS };
	for (unsigned vl = 1; vl < TOPO_DATA_VLS; vl++)
		policy->qos->low[vl - 1] = (struct topo_weight){ (uint8_t)vl, PACKET_BLOCKS };
	policy->qos->high_limit = HIGH_LIMIT;
}

void preset_build_h100(struct topo_site *site)
{
	const struct shape *shape = site->mini ? &mini : &full;
	unsigned pods = site->values[0], leaves = pods * BLOCKS * shape->half;
	unsigned pod_hosts = BLOCKS * shape->half / shape->rails * shape->half;
	unsigned hosts = !site->mini && pods == PUBLISHED_PODS ? PUBLISHED_HOSTS : pods * pod_hosts;
	uint32_t leaf = site_add_switches(site, "leaf", leaves, 2 * shape->half);
	uint32_t spine = site_add_switches(site, "spine", leaves, 2 * shape->half);
	uint32_t core = site_add_switches(site, "core", shape->core_groups * shape->half,
					  shape->core_ports);

	attach_hosts(site, shape, leaf, hosts);
	join_blocks(site, shape, leaf, spine, leaves);
	join_planes(site, shape, spine, core, leaves);
	join_cores(site, shape, core, pods);
	/* The standby shares no leaf with the master, and no pod if there is another. */
	place_managers(site->builder, pods > 1 ? pod_hosts : shape->half);
	add_partitions(&site->builder->topo->sm.policy);
	put_compute_first(&site->builder->topo->sm.policy);
}
