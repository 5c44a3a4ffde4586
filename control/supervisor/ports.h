/* What the supervisor knows of ports: their states, LIDs and addresses. */
#pragma once

#include <netinet/in.h>

#include "control/supervisor/fabric.h"

/* Asks every process. The ports of one that does not answer count as down, and keep their LIDs. */
void ports_refresh(struct fabric *fabric);

/* The rest use what the last refresh found. */

static inline const struct port_view *ports_view(const struct fabric *fabric, struct topo_end end)
{
	return &fabric->placements[end.node].ports[end.port];
}

/* That of a switch's port 0 serves all its ports. */
uint16_t ports_lid(const struct fabric *fabric, struct topo_end end);
/* On Ethernet that gives a host's station, and this gives 0. */
uint16_t ports_shown_lid(const struct fabric *fabric, struct topo_end end);

/* The ports of a subnet, by LID, up to IB_LID_UNICAST_MAX. Unused entries have node TOPO_NONE. */
struct topo_end *ports_by_lid(const struct fabric *fabric, uint32_t subnet);

/* "h1" for a host's only port, "h1/ib1:1" for one of several, "leaf1" for a switch. */
char *ports_label(const struct fabric *fabric, struct topo_end end);

/* Replaces a leading LID, as in "17" or "17:3", with its owner's name. Refreshes if it must. */
char *ports_name_lid(struct fabric *fabric, const char *name, GError **error);

/* The ports, as struct topo_end, of a node or port that is named in any way. */
GArray *ports_find(struct fabric *fabric, const char *typed, GError **error);
/* A filter's `resolve`, whose context is the fabric. */
bool ports_resolve(void *context, const char *name, GArray *lids, GError **error);

/* Fails, with the reason, unless both end ports are active and in one subnet. */
bool ports_check_path(const struct fabric *fabric, struct topo_end source,
		      struct topo_end destination, GError **error);

struct address_texts {
	char ipv4[INET_ADDRSTRLEN], ipv6[INET6_ADDRSTRLEN];
};

struct address_texts interface_addresses(const struct topo_interface *interface);
