/* The call "map": where the web page draws each node and cable. */
#include <math.h>

#include "control/supervisor/calls.h"
#include "topo/draw/layout.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "topo/networks.h"
#include "topo/tiers.h"
#include "topo/write/text.h"

static json_t *describe_index(uint32_t index, unsigned first)
{
	return index == TOPO_NONE ? json_null() : json_integer(index + first);
}

static json_t *describe_point(struct topo_point point)
{
	return json_pack("{sI sI}", "x", llround(point.x), "y", llround(point.y));
}

static json_t *describe_rect(const struct topo_rect *rect)
{
	return json_pack("{sI sI sI sI}", "x", llround(rect->x), "y", llround(rect->y), "width",
			 llround(rect->width), "height", llround(rect->height));
}

static json_t *describe_texts(const GPtrArray *texts)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < texts->len; i++)
		json_array_append_new(list, channel_text(texts->pdata[i]));
	return list;
}

static json_t *describe_box(const void *element)
{
	const struct topo_box *box = element;

	return json_pack("{si so so so sb so si}", "row", box->row, "members",
			 describe_texts(box->members), "texts", describe_texts(box->texts), "rect",
			 describe_rect(&box->rect), "upright", box->is_upright, "cells",
			 describe_rect(&box->cells), "cell_pitch", (int)box->cell_pitch);
}

static json_t *describe_bundle(const void *element)
{
	const struct topo_bundle *bundle = element;

	return json_pack("{s[ii] so so so so?}", "boxes", bundle->boxes[0], bundle->boxes[1],
			 "from", describe_point(bundle->from), "control",
			 describe_point(bundle->control), "to", describe_point(bundle->to), "label",
			 bundle->has_label ? describe_point(bundle->label) : NULL);
}

static json_t *describe_frame(const void *element)
{
	const struct topo_frame *frame = element;

	return json_pack("{so ss si}", "rect", describe_rect(&frame->rect), "label", frame->label,
			 "pod", frame->pod + 1);
}

static json_t *describe_caption(const void *element)
{
	const struct topo_caption *caption = element;

	return json_pack("{so s[ss*s*] sb}", "at", describe_point(caption->at), "lines",
			 caption->title, caption->note, caption->remark, "of_cables",
			 caption->is_of_cables);
}

static json_t *describe_each(GArray *array, json_t *(*describe)(const void *element))
{
	size_t size = g_array_get_element_size(array);
	json_t *list = json_array();

	for (unsigned i = 0; i < array->len; i++)
		json_array_append_new(list, describe(array->data + i * size));
	return list;
}

/* A host stands for all its adapters. */
static json_t *describe_nodes(const struct topo *topo, const struct topo_layout *layout)
{
	g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);
	json_t *list = json_array();

	for (uint32_t i = 0; i < topo->node_count; i++) {
		const struct topo_node *node = &topo->nodes[i];
		bool is_host = node->host != TOPO_NONE;

		if (layout->box_of[i] == TOPO_NONE ||
		    (is_host && topo->hosts[node->host].adapters[0] != i))
			continue;

		g_autofree char *description = topo_escape_bytes(node->description);
		const char *type = is_host		       ? "host"
				   : node->type == TOPO_SWITCH ? "switch"
							       : "router";

		json_array_append_new(list, json_pack("{ss ss ss si so}", "name",
						      topo_owner_name(topo, i), "type", type,
						      "description", description, "box",
						      layout->box_of[i], "pod",
						      describe_index(tiers->pod[i], 1)));
	}
	return list;
}

/* End "a" is where its line starts. */
static json_t *describe_cable(const struct topo *topo, const struct topo_layout *layout,
			      const struct topo_cable *cable)
{
	bool turn = layout->box_of[cable->ends[0].node] > layout->box_of[cable->ends[1].node];
	const struct topo_network *network = topo_network_at(topo, cable->ends[0]);

	return json_pack("{ss ss sb ss* so}", "a", topo_port_name(topo, cable->ends[turn]).text,
			 "b", topo_port_name(topo, cable->ends[!turn]).text, "ethernet",
			 topo_is_ethernet(topo, cable->ends[0]), "subnet",
			 network ? network->name : NULL, "bundle",
			 describe_index(topo_layout_find_bundle(layout, cable), 0));
}

json_t *api_map(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	uint64_t pod = 0;

	if (!api_integer(call, "pod", 1, TOPO_MAX_NODES, &pod, error))
		return NULL;

	g_autoptr(topo_layout) layout =
		topo_layout_new_for_screen(topo, pod ? (uint32_t)pod - 1 : TOPO_NONE);
	json_t *cables = json_array();

	for (uint32_t i = 0; i < topo->cable_count; i++)
		json_array_append_new(cables, describe_cable(topo, layout, &topo->cables[i]));
	return json_pack("{sI sI so so so so so so}", "width", llround(layout->width), "height",
			 llround(layout->height), "boxes",
			 describe_each(layout->boxes, describe_box), "bundles",
			 describe_each(layout->bundles, describe_bundle), "frames",
			 describe_each(layout->frames, describe_frame), "captions",
			 describe_each(layout->captions, describe_caption), "nodes",
			 describe_nodes(topo, layout), "cables", cables);
}
