#include "control/cli/topology.h"

#include "control/cli/display.h"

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

struct topo *topology_load_aloud(const struct call *call, const char *source, GError **error)
{
	struct topo *topo = topology_load(call, source, error);

	for (size_t i = 0; topo && topo->warnings[i]; i++)
		display_notice("warning: %s", topo->warnings[i]);
	return topo;
}
