/* A copy of a topology's nodes, cabled anew. */
#include "topo/draft.h"
#include "topo/successor.h"

/* A switch stays in its network, and so does the port of a host that is cabled to no switch. */
static void copy_networks(struct topo *copy, const struct topo *topo, const uint32_t *copies)
{
	for (unsigned i = 0; i < topo->networks->len; i++)
		topo_add_network(copy, ((struct topo_network *)topo->networks->pdata[i])->name,
				 NULL);
	for (struct topo_end end = { 0 }; end.node < topo->node_count; end.node++) {
		const struct topo_node *from = &topo->nodes[end.node];
		struct topo_node *to = &copy->nodes[copies[end.node]];

		if (from->host != TOPO_NONE)
			copy->hosts[to->host].is_gateway = topo->hosts[from->host].is_gateway;
		for (end.port = 0; end.port <= from->port_count; end.port++) {
			uint32_t peer =
				topo_peer(copy, (struct topo_end){ copies[end.node], end.port })
					.node;

			if (from->ports[end.port].network &&
			    (from->type == TOPO_SWITCH ||
			     (peer != TOPO_NONE && copy->nodes[peer].type != TOPO_SWITCH)))
				to->ports[end.port].network = topo_network_by_name(
					copy, from->ports[end.port].network->name);
		}
	}
}

struct topo *topo_recable(const struct topo *topo, const GArray *cables, GError **error)
{
	struct topo_builder *builder = topo_builder_new();
	g_autofree uint32_t *copies = topo_copy_nodes(builder, topo, "", 0, NULL);

	builder->topo->link_layer = topo->link_layer;
	for (uint32_t node = 0; node < topo->node_count; node++)
		topo_origin_of(builder, node)->discovered = true;
	for (unsigned i = 0; i < cables->len; i++) {
		if (!topo_copy_cable(builder, g_array_index(cables, struct topo_cable, i), copies,
				     error)) {
			topo_builder_free(builder);
			return NULL;
		}
	}
	copy_networks(builder->topo, topo, copies);
	return topo_builder_finish(builder, error);
}
