/* The presets with two tiers: h200-2k and xdr-144. A pod is one group of leaves. */
#include "topo/designs/presets.h"

static void build(struct topo_site *site, struct site_leaf_spine shape)
{
	site->host_link.length_mm = PRESET_HOST_CABLE_MM;
	site->uplink.length_mm = PRESET_SPINE_CABLE_MM;
	site_build_leaf_spine(site, shape);
}

/* Spines have room for the published eight pods, and one more pod only takes further ports. */
void preset_build_h200(struct topo_site *site)
{
	unsigned pods = site->values[0], rails = site->mini ? 2 : 8, hosts = site->mini ? 4 : 32;

	build(site, (struct site_leaf_spine){ .leaves = pods * rails,
					      .spines = hosts,
					      .rails = rails,
					      .hosts = hosts,
					      .uplinks = 1,
					      .spine_ports = MAX(pods, 8) * rails });
}

/* A spine has twice a leaf's uplinks in ports, and each leaf shares its own evenly among them. */
void preset_build_xdr(struct topo_site *site)
{
	unsigned rails = site->mini ? 2 : 8, half = site->mini ? 4 : 72;
	unsigned leaves = site->values[0] * rails, spines = leaves / 2;

	while (half % spines)
		spines++;
	build(site, (struct site_leaf_spine){ .leaves = leaves,
					      .spines = spines,
					      .rails = rails,
					      .hosts = half,
					      .uplinks = half / spines,
					      .spine_ports = 2 * half });
}
