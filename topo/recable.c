/* A copy of a topology's nodes, cabled anew. */
#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/successor.h"

/* Returns the copy's index. */
static uint32_t copy_node(struct topo_builder *builder, const struct topo *topo, uint32_t index)
{
	const struct topo_node *from = &topo->nodes[index];
	uint32_t copy =
		from->host == TOPO_NONE
			? topo_add_node(builder, from->type, from->name, from->port_count, NULL)
			: topo_add_adapter(builder, topo_owner_name(topo, index), from->port_count,
					   NULL);
	struct topo_node *to = &builder->topo->nodes[copy];

	g_free(to->description);
	to->description = g_strdup(from->description);
	to->guid = from->guid;
	to->system_guid = from->system_guid;
	to->vendor_id = from->vendor_id;
	to->device_id = from->device_id;
	to->ports[0].link_layer = from->ports[0].link_layer;
	for (unsigned port = 0; port <= (from->type == TOPO_SWITCH ? 0 : from->port_count);
	     port++) {
		to->ports[port].guid = from->ports[port].guid;
		to->ports[port].lid = from->ports[port].lid;
		to->ports[port].lmc = from->ports[port].lmc;
	}
	topo_origin_of(builder, copy)->discovered = true;
	return copy;
}

/* Returns each node's copy. A host's adapters are named by the order in which they are added. */
static uint32_t *copy_nodes(struct topo_builder *builder, const struct topo *topo)
{
	uint32_t *copies = g_new(uint32_t, topo->node_count);

	for (uint32_t node = 0; node < topo->node_count; node++)
		if (topo->nodes[node].host == TOPO_NONE)
			copies[node] = copy_node(builder, topo, node);
	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned i = 0; i < host->adapter_count; i++)
			copies[host->adapters[i]] = copy_node(builder, topo, host->adapters[i]);
	return copies;
}

struct topo *topo_recable(const struct topo *topo, const GArray *cables, GError **error)
{
	struct topo_builder *builder = topo_builder_new();
	g_autofree uint32_t *copies = copy_nodes(builder, topo);

	builder->topo->link_layer = topo->link_layer;
	for (unsigned i = 0; i < cables->len; i++) {
		struct topo_cable cable = g_array_index(cables, struct topo_cable, i);

		for (unsigned side = 0; side < 2; side++)
			cable.ends[side].node = copies[cable.ends[side].node];
		if (!topo_add_cable(builder, cable.ends[0], cable.ends[1], cable.link, error)) {
			topo_builder_free(builder);
			return NULL;
		}
	}
	return topo_builder_finish(builder, error);
}
