/*
 * From what a person types to nodes, hosts and ports, and back. Wherever a name goes, a node or
 * port GUID does too. Letter case is ignored.
 */
#pragma once

#include "topo/error.h"
#include "topo/model.h"

/* "leaf1", "h1/ib1", or "h1" for the adapter of its first cabled port. TOPO_NONE on failure. */
uint32_t topo_find_node(const struct topo *topo, const char *name, GError **error);

/* "h1", or one of its adapters. TOPO_NONE on failure. */
uint32_t topo_find_host(const struct topo *topo, const char *name, GError **error);

/*
 * One port: "leaf1:3" or "h1/ib1:1"; "h1/ib1" or "h1" for the first that is cabled; "leaf1" or
 * "leaf1:0" for the switch's own port 0. A port given by number may be uncabled.
 */
bool topo_find_port(const struct topo *topo, const char *name, struct topo_end *end,
		    GError **error);

/*
 * The same names, but a switch, host or adapter means all of its cabled ports, and a port without
 * a cable is an error. Returns an array of struct topo_end, never empty, or NULL.
 */
GArray *topo_find_ports(const struct topo *topo, const char *name, GError **error);

/* The node that has this node or port GUID, or TOPO_NONE. */
uint32_t topo_node_by_guid(const struct topo *topo, uint64_t guid);

/* The name of a node's host if it has one, else its own. */
const char *topo_owner_name(const struct topo *topo, uint32_t node);

/* An adapter inside a switch, which no host owns. */
static inline bool topo_is_aggregation_node(const struct topo_node *node)
{
	return node->type == TOPO_ADAPTER && node->host == TOPO_NONE;
}

struct topo_port_name {
	char text[TOPO_MAX_NAME + sizeof("/ib63:254")];
};

/* "leaf1:3" or "h1/ib0:1", by value: printf("%s", topo_port_name(topo, end).text). */
struct topo_port_name topo_port_name(const struct topo *topo, struct topo_end end);

struct topo_link_name {
	char text[sizeof("12X FDR10")];
};

/* "4X NDR" or "400GbE", by value. */
struct topo_link_name topo_link_name(const struct topo_link *link);
/* "NDR" or "400GbE", for a list that has the width beside it. */
struct topo_link_name topo_cable_speed(const struct topo_link *link);
