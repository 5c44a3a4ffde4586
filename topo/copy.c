/* Nodes of one topology, added to the draft of another. */
#include "topo/draft.h"
#include "topo/lookup.h"

struct copying {
	struct topo_builder *builder;
	const struct topo *topo;
	const char *prefix;
	unsigned least_switch_ports;
	GError **error;
};

static uint32_t add_like(const struct copying *copying, uint32_t index)
{
	const struct topo_node *from = &copying->topo->nodes[index];
	g_autofree char *name =
		g_strconcat(copying->prefix, topo_owner_name(copying->topo, index), NULL);
	unsigned ports =
		MAX(from->port_count, from->type == TOPO_SWITCH ? copying->least_switch_ports : 0);

	if (from->host == TOPO_NONE)
		return topo_add_node(copying->builder, from->type, name, ports, copying->error);
	if (copying->topo->hosts[from->host].adapters[0] == index)
		return topo_add_host(copying->builder, name, ports, copying->error);
	return topo_add_adapter(copying->builder, name, ports, copying->error);
}

static bool copy_node(const struct copying *copying, uint32_t index, uint32_t *copies)
{
	const struct topo_node *from = &copying->topo->nodes[index];

	copies[index] = add_like(copying, index);
	if (copies[index] == TOPO_NONE)
		return false;

	struct topo_node *to = &copying->builder->topo->nodes[copies[index]];

	if (!topo_has_usual_description(copying->topo, index)) {
		g_free(to->description);
		to->description = g_strdup(from->description);
	}
	to->guid = from->guid;
	to->system_guid = from->system_guid;
	to->vendor_id = from->vendor_id;
	to->device_id = from->device_id;
	to->speeds = from->speeds;
	to->ports[0].link_layer = from->ports[0].link_layer;
	for (unsigned port = 0; port <= topo_last_end_port(from); port++) {
		to->ports[port].guid = from->ports[port].guid;
		to->ports[port].lid = from->ports[port].lid;
		to->ports[port].lmc = from->ports[port].lmc;
	}
	return true;
}

/* A host's adapters are named by the order in which they are added. */
uint32_t *topo_copy_nodes(struct topo_builder *builder, const struct topo *topo, const char *prefix,
			  unsigned least_switch_ports, GError **error)
{
	const struct copying copying = { builder, topo, prefix, least_switch_ports, error };
	g_autofree uint32_t *copies = g_new0(uint32_t, topo->node_count + 1);

	for (uint32_t node = 0; node < topo->node_count; node++)
		if (topo->nodes[node].host == TOPO_NONE && !copy_node(&copying, node, copies))
			return NULL;
	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned i = 0; i < host->adapter_count; i++)
			if (!copy_node(&copying, host->adapters[i], copies))
				return NULL;
	return g_steal_pointer(&copies);
}

bool topo_copy_cable(struct topo_builder *builder, struct topo_cable cable, const uint32_t *copies,
		     GError **error)
{
	for (unsigned side = 0; side < 2; side++)
		cable.ends[side].node = copies[cable.ends[side].node];
	return topo_add_cable(builder, cable.ends[0], cable.ends[1], cable.link, error);
}
