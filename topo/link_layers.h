/*
 * Which ports run Ethernet.
 * A switch has one link layer, and an adapter's port takes its switch's.
 */
#pragma once

#include "topo/model.h"

/* Gives every switch and port that layer, as `--link-layer` does. It may add a warning. */
bool topo_use_link_layer(struct topo *topo, enum topo_link_layer layer, GError **error);

/* Whether any switch or cable has it. */
bool topo_has_link_layer(const struct topo *topo, enum topo_link_layer layer);

static inline bool topo_is_ethernet(const struct topo *topo, struct topo_end end)
{
	return topo_port_at(topo, end)->link_layer == TOPO_ETHERNET;
}

static inline bool topo_cable_is_ethernet(const struct topo *topo, uint32_t cable)
{
	return topo_is_ethernet(topo, topo->cables[cable].ends[0]);
}

static inline bool topo_switch_is_ethernet(const struct topo_node *node)
{
	return node->type == TOPO_SWITCH && node->ports[0].link_layer == TOPO_ETHERNET;
}
