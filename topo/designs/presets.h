/* Published designs, each at full size or as a `mini` of the same shape. Private to topo/. */
#pragma once

#include "topo/designs/site.h"

/* The designs state no lengths; these are assumptions, for a hall with its switches in rows. */
enum {
	PRESET_HOST_CABLE_MM = 10000,
	PRESET_SPINE_CABLE_MM = 30000,
	PRESET_CORE_CABLE_MM = 50000,
	PRESET_CORE_MESH_CABLE_MM = 3000,
};

/* The first value of the site is the number of pods. */
void preset_build_h200(struct topo_site *site);
void preset_build_h100(struct topo_site *site);
void preset_build_xdr(struct topo_site *site);
