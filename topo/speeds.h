/* The speeds that a node's ports support, and whether a cable's two ends have one in common. */
#pragma once

#include "topo/model.h"

/* Adds one to `topo_node.speeds`. It takes "NDR", a 4X rate such as "400G", or "100GbE". */
bool topo_speeds_add(uint16_t *speeds, const char *text, GError **error);
/* "HDR, NDR" */
char *topo_speeds_text(uint16_t speeds);

/* A cable that does not link lies in its ports, and joins nothing. */
bool topo_cable_links(const struct topo *topo, uint32_t cable);
/* NULL if it links. */
char *topo_why_no_link(const struct topo *topo, uint32_t cable);
/* Whether both ends of that cable could run `link`. */
bool topo_cable_supports(const struct topo *topo, uint32_t cable, const struct topo_link *link);

static inline bool topo_port_links(const struct topo *topo, struct topo_end end)
{
	uint32_t cable = topo_port_at(topo, end)->cable;

	return cable != TOPO_NONE && topo_cable_links(topo, cable);
}
