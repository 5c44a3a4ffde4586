/* Graphviz's DOT: a vertex for each host and each other node, and an edge for each cable. */
#include "topo/lookup.h"
#include "topo/write/losses.h"
#include "topo/write/order.h"
#include "topo/write/text.h"
#include "topo/write/write.h"

/* Graphviz reads backslashes and XML entities in strings. */
static void put_description(GString *out, const char *description)
{
	g_autofree char *escaped = topo_escape_bytes(description);
	g_autoptr(GString) text = g_string_new(escaped);

	g_string_replace(text, "\\", "\\\\", 0);
	g_string_replace(text, "\"", "\\\"", 0);
	g_string_replace(text, "&", "&amp;", 0);
	g_string_append(out, text->str);
}

static const char *shape_of(const struct topo_node *node)
{
	if (node->host != TOPO_NONE)
		return "ellipse";
	return node->type == TOPO_SWITCH   ? "box"
	       : node->type == TOPO_ROUTER ? "diamond"
					   : "hexagon";
}

/* Names need no escapes. The tooltip has a line for each adapter of a host. */
static void put_vertex(GString *out, const struct topo *topo, uint32_t index)
{
	const struct topo_node *node = &topo->nodes[index];
	const struct topo_host *host = node->host == TOPO_NONE ? NULL : &topo->hosts[node->host];

	if (host && host->adapters[0] != index)
		return;
	g_string_append_printf(out, "\t\t\"%s\" [shape=%s, tooltip=\"",
			       topo_owner_name(topo, index), shape_of(node));
	put_description(out, node->description);
	for (unsigned i = 1; host && i < host->adapter_count; i++) {
		g_string_append(out, "\\n");
		put_description(out, topo->nodes[host->adapters[i]].description);
	}
	g_string_append(out, "\"]\n");
}

/* A ring on one rank would be a heap of arcs. */
static void put_vertices(GString *out, const struct topo_order *order)
{
	for (uint32_t i = 0; i < order->topo->node_count;) {
		uint32_t level = topo_level(order, order->nodes[i]);

		g_string_append(out, !order->is_flat ? "\t{\n\t\trank=same\n" : "\t{\n");
		for (; i < order->topo->node_count && topo_level(order, order->nodes[i]) == level;
		     i++)
			put_vertex(out, order->topo, order->nodes[i]);
		g_string_append(out, "\t}\n");
	}
}

static void put_edge(GString *out, const struct topo *topo, const struct topo_cable *cable)
{
	g_string_append_printf(out, "\t\"%s\" -- \"%s\" [tooltip=\"%s -- %s, %s\"]\n",
			       topo_owner_name(topo, cable->ends[0].node),
			       topo_owner_name(topo, cable->ends[1].node),
			       topo_port_name(topo, cable->ends[0]).text,
			       topo_port_name(topo, cable->ends[1]).text,
			       topo_link_name(&cable->link).text);
}

char *topo_write_dot(const struct topo *topo, GPtrArray *losses)
{
	g_autoptr(topo_order) order = topo_order_new(topo);
	GString *out = g_string_new("graph fabric {\n\trankdir=BT\n\tranksep=1\n\tsplines=line\n"
				    "\tnode [fontname=\"Helvetica\"]\n");

	put_vertices(out, order);
	for (uint32_t i = 0; i < topo->cable_count; i++)
		put_edge(out, topo, &order->cables[i]);
	g_string_append(out, "}\n");
	topo_note_losses(topo, "DOT",
			 TOPO_HAS_PORTS | TOPO_HAS_RATES | TOPO_HAS_END_NODES |
				 TOPO_HAS_DESCRIPTIONS,
			 losses);
	return g_string_free(out, false);
}
