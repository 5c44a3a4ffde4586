#include "topo/read/yaml_words.h"

enum {
	DEFAULT_WEIGHT = 64
};

/* No name has a space in it. */
const char *const topo_yaml_audiences[TOPO_AUDIENCE_COUNT] = {
	[TOPO_ALL_ADAPTERS] = "all",
	[TOPO_ALL_SWITCHES] = "all switches",
	[TOPO_ALL_ROUTERS] = "all routers",
	[TOPO_MANAGER] = "subnet manager",
};

const char *const topo_yaml_rates[] = {
	"2.5G", "10G", "30G", "5G",   "20G",  "40G",  "60G",   "80G",
	"120G", "14G", "56G", "112G", "168G", "25G",  "100G",  "200G",
	"300G", "28G", "50G", "400G", "600G", "800G", "1200G", NULL,
};

struct topo_qos topo_yaml_default_qos(void)
{
	struct topo_qos qos = { 0 };

	for (unsigned sl = 0; sl < TOPO_SL_COUNT; sl++)
		qos.sl_to_vl[sl] = sl % TOPO_DATA_VLS;
	for (unsigned vl = 0; vl < TOPO_DATA_VLS; vl++)
		qos.low[vl] = (struct topo_weight){ (uint8_t)vl, DEFAULT_WEIGHT };
	return qos;
}
