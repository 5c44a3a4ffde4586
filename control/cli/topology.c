#include "control/cli/topology.h"

const struct flag flag_node_name_map = {
	.name = "node-name-map",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Name a dump's nodes by GUID, from the file that ibnetdiscover takes",
};

struct topo *topology_load(const struct call *call, const char *source, GError **error)
{
	return topo_load_named(source, call_text(call, &flag_node_name_map), error);
}
