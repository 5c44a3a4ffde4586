/*
 * What is cabled to what. A topology is plain arrays that refer to each other by index; it is
 * whole and checked when topo/load.h or topo/builder.h returns it, and never changes afterwards.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "topo/ethernet.h"
#include "topo/link.h"
#include "topo/policy.h"

/* In place of an index. */
#define TOPO_NONE UINT32_MAX

enum {
	TOPO_MAX_PORTS = 254,	/* of one node */
	TOPO_MAX_ADAPTERS = 64, /* of one host */
	TOPO_MAX_NAME = 63,	/* bytes: one label of a host name */
	TOPO_MAX_LID = 0xbfff,	/* the last unicast LID */
	TOPO_MAX_NODES = 49151, /* each needs a unicast LID */
	TOPO_MAX_LMC = 7,
	TOPO_MAX_PRIORITY = 15,
	TOPO_MAX_NETWORKS = 256,
	TOPO_MAX_TOTAL_PORTS = 2000000,
};

/* One port of one node. */
struct topo_end {
	uint32_t node;
	unsigned port;
};

/* What one network asks of its subnet manager. Where it asks nothing, the topology's `sm` holds. */
struct topo_manager {
	uint32_t host;	   /* TOPO_NONE when not given */
	uint32_t priority; /* likewise */
	char *routing;	   /* NULL when not given */
	GArray *standbys;
	bool adaptive, congestion_control;
};

/* See networks.h. */
struct topo_network {
	char *name;
	struct topo_manager sm;
	struct topo_link link;	  /* of a cable to one of its switches that is given none */
	unsigned rail_count;	  /* the most interfaces that any host has in it, children apart */
	uint32_t first_ip_subnet; /* its other rails have the next */
};

/* A switch's GUID and LID are those of its port 0; its other ports repeat the GUID only. */
struct topo_port {
	uint64_t guid;
	uint32_t cable;	 /* TOPO_NONE when uncabled */
	uint32_t subnet; /* TOPO_NONE on an uncabled adapter port */
	uint16_t lid;	 /* the base LID to start with; 0 when unassigned */
	uint8_t lmc;
	uint8_t link_layer;	      /* enum topo_link_layer; see link_layers.h */
	struct topo_network *network; /* NULL if it is in none */
};

enum topo_node_type {
	TOPO_SWITCH,
	TOPO_ADAPTER,
	TOPO_ROUTER, /* an end node like an adapter: it does not route */
};

struct topo_node {
	enum topo_node_type type;
	char *name;	   /* unique: "leaf1", or "h1/ib0" for an adapter of a host */
	char *description; /* byte for byte as in the file: any length, not always UTF-8 */
	uint64_t guid;
	uint64_t system_guid;
	uint32_t vendor_id;
	uint16_t device_id;
	uint16_t speeds; /* those that its ports support, or 0 for any; see speeds.h */
	uint32_t host;	 /* TOPO_NONE for switches, routers and aggregation nodes */
	unsigned port_count;
	struct topo_port *ports; /* by port number, 0 to port_count; only a switch uses 0 */
};

struct topo_cable {
	struct topo_end ends[2];
	struct topo_link link;
};

/* A cabled port of a host, as IP sees it in one partition. */
struct topo_interface {
	struct topo_end end;
	unsigned rail;				/* the index of its port among the host's */
	const struct topo_partition *partition; /* of a child; NULL in the default partition */
	unsigned ip_subnet; /* for each rail of each network, partition by partition */
	uint32_t subnet;    /* the InfiniBand subnet, as in its port */
	char name[16];	    /* such as ib0 or eth0, or ib0.8010 for a child */
	uint16_t station;   /* on Ethernet, its number in the switches' tables, from 1; else 0 */
	uint32_t ipv4;	    /* in host byte order; see topo_check_addresses() */
	unsigned ipv4_prefix;
	uint8_t ipv6[16]; /* 2001:2:0:SUBNET::N, so the 16th host ends in ::10 */
	unsigned ipv6_prefix;
};

struct topo_host {
	char *name;	    /* safe as a host name and in /etc/hosts */
	uint32_t number;    /* in its addresses: its place from 1, unless it keeps an earlier one */
	uint32_t *adapters; /* the nodes ib0, ib1... */
	unsigned adapter_count;
	struct topo_interface *interfaces; /* by adapter, then by port; none if nothing is cabled */
	unsigned interface_count;
	unsigned child_count; /* further `interfaces`, for the other partitions */
	bool is_gateway;      /* it forwards IP; see gateways.h */
};

struct topo_standby {
	uint32_t host;
	unsigned priority;
};

struct topo {
	struct topo_node *nodes;
	struct topo_cable *cables;
	struct topo_host *hosts; /* in natural order of names: h2 before h10 */
	uint32_t node_count;
	uint32_t cable_count;
	uint32_t host_count;
	uint32_t switch_count;
	/* Only switches forward, so they alone join ports into a subnet. 0 is the first host's. */
	uint32_t subnet_count;
	unsigned rail_count; /* the most interfaces that any host has, children apart */
	unsigned ip_subnet_count;
	GPtrArray *networks; /* of struct topo_network; empty without `subnets` and `gateways` */

	enum topo_link_layer link_layer; /* of whatever is not given its own, and has no switch's */
	bool overrides_link_layers;	 /* of all, in this topology and its successors */
	struct topo_ethernet ethernet;

	/* What the file asks of the subnet manager. */
	struct {
		uint32_t host;	   /* TOPO_NONE when not given */
		uint32_t priority; /* likewise */
		char *routing;	   /* NULL when not given */
		GArray *standbys;
		struct topo_policy policy;
	} sm;

	char **warnings; /* for a person to read; NULL ends the list */

	/* Private to topo/: each name's node, and each host name's first adapter. */
	GHashTable *names;
	GArray *guids; /* likewise private: who has each GUID, in order */
};

/* Each reference needs its own topo_free(). */
struct topo *topo_ref(const struct topo *topo);
void topo_free(struct topo *topo);
void topo_add_warning(struct topo *topo, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For g_autoptr(topo_t), which needs a one-word type. */
typedef struct topo topo_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_t, topo_free)

static inline const struct topo_port *topo_port_at(const struct topo *topo, struct topo_end end)
{
	return &topo->nodes[end.node].ports[end.port];
}

static inline bool topo_end_equal(struct topo_end a, struct topo_end b)
{
	return a.node == b.node && a.port == b.port;
}

/* The far end of the cable in `end`; its node is TOPO_NONE when there is no cable. */
struct topo_end topo_peer(const struct topo *topo, struct topo_end end);

/* NULL unless `end` is a cabled port of a host. */
const struct topo_interface *topo_interface_at(const struct topo *topo, struct topo_end end);

/*
 * Fails when hosts and rails do not fit into 198.18.0.0/15; every `ipv4` is then 0. Only a fabric
 * that carries IP needs to ask.
 */
bool topo_check_addresses(const struct topo *topo, GError **error);
