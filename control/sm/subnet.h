/* The subnet as one sweep found it, and what the manager has set in it since. */
#pragma once

#include <inttypes.h>

#include "control/routing/engine.h"
#include "dataplane/node/node.h"
#include "dataplane/wire/smp.h"

/* An end port is one with a LID: an adapter's, or a switch's port 0. */
struct sm_port {
	struct sm_node *node;
	struct sm_port *peer;
	uint8_t number;
	struct ib_port_info info; /* as last answered; zeroed if the port was never reached */
	bool is_unproven; /* it has carried an SMP, and its link may have been down before that */
	bool is_newly_armed; /* so it could be active though its link has been down */

	/* Of an end port. */
	uint64_t guid;
	struct sm_port *through; /* the last output port on its directed route */
	uint8_t hops;
	uint16_t lid; /* assigned, which `info` may not show yet; 0 if there was none left */
	uint8_t lmc;
	bool is_new;	  /* the sweep before did not find it, or failed to set it */
	bool is_in_doubt; /* it may have been mistaken for another */
	bool was_managed; /* by any manager, when it was found */
	uint32_t route_index;
};

struct sm_node {
	uint64_t guid;
	bool is_switch;
	bool has_failed;  /* it ignored or refused an SMP, and gets no more of them */
	bool is_suspect;  /* it may have changed since this sweep */
	bool is_recalled; /* it was copied from the sweep before, and not asked */
	bool has_unproven_links;
	uint8_t port_count;
	struct ib_node_info node_info;
	char description[NODE_DESCRIPTION_SIZE + 1];

	/* Of a switch. The tables are what it is known to hold. */
	struct ib_switch_info info;
	GByteArray *lft;
	GByteArray *group_numbers; /* by LID, for adaptive routing */
	GArray *groups;		   /* of struct ib_port_mask; empty where it is not known */
	GPtrArray *mft;		   /* blocks, by number; NULL for one that was never written */

	struct sm_port ports[]; /* by number */
};

/* How messages name a node. */
#define SM_NODE_FORMAT "0x%016" PRIx64 " \"%s\""
#define SM_NODE_ARGS(node) (node)->guid, (node)->description

struct sm_subnet {
	GPtrArray *nodes; /* in the order found */
	GHashTable *nodes_by_guid;
	struct sm_port *own_port;
	unsigned silent_ports, unproven_links;
	bool has_armed_ports, is_taken_over; /* in this sweep */
	bool is_in_doubt;		     /* an SMP may have gone to the wrong node */

	/* From sm_subnet_close() on. These leave out the nodes that failed before it. */
	GPtrArray *end_ports; /* the adapters' and then the switches', each in GUID order */
	GHashTable *ports_by_guid;
	unsigned switch_count;
	unsigned mtu_code, rate_mbps;	/* what every link can carry */
	unsigned lid_count, mlid_count; /* what every switch has room for */

	/* From sm_subnet_adopt_routes() on. */
	struct route_graph *graph;
	struct route_plan *plan;
	struct sm_port **routed; /* end ports by their index in the graph, the switches first */
};

struct sm_subnet *sm_subnet_new(void);
void sm_subnet_free(struct sm_subnet *subnet);
struct sm_node *sm_subnet_add_node(struct sm_subnet *subnet, const struct ib_node_info *info);
/* Whether both have the same LIDs and cables, so that the same routes serve. */
bool sm_subnets_are_alike(const struct sm_subnet *a, const struct sm_subnet *b);
/* Ends discovery. */
void sm_subnet_close(struct sm_subnet *subnet);
void sm_subnet_adopt_routes(struct sm_subnet *subnet, struct route_graph *graph,
			    struct route_plan *plan);

/* Each gives NULL for what is not there, and takes a NULL subnet for an empty one. */
struct sm_node *sm_find_node(const struct sm_subnet *subnet, uint64_t guid);
struct sm_port *sm_find_port(const struct sm_subnet *subnet, uint64_t guid);
/* These need the routes. */
struct sm_port *sm_find_gid(const struct sm_subnet *subnet, const union ib_gid *gid);
struct sm_port *sm_find_lid(const struct sm_subnet *subnet, uint16_t lid);

static inline struct sm_node *sm_routed_switch(const struct sm_subnet *subnet, uint32_t index)
{
	return subnet->routed[index]->node;
}

/* How many of `end_ports` are the adapters'. */
static inline unsigned sm_adapter_port_count(const struct sm_subnet *subnet)
{
	return subnet->end_ports->len - subnet->switch_count;
}

/* The end port by which SMPs about `port` reach its node. */
static inline struct sm_port *sm_end_port(const struct sm_port *port)
{
	return &port->node->ports[port->node->is_switch ? 0 : port->number];
}

static inline enum port_state sm_port_state(const struct sm_port *port)
{
	return (enum port_state)bits_get(port->info.speed_state, PI_STATE);
}

static inline bool sm_port_is_sm(const struct sm_port *port)
{
	return be32toh(port->info.capability_mask) & IB_CAP_IS_SM;
}

/* Whether it may lack its P_Key and QoS tables. */
static inline bool sm_port_needs_policy(const struct sm_port *port)
{
	const struct sm_port *end = sm_end_port(port);

	return end->is_new || end->is_in_doubt || sm_port_state(port) == PORT_INIT;
}

static inline union ib_gid sm_port_gid(const struct sm_port *port)
{
	return (union ib_gid){ .prefix = htobe64(IB_GID_PREFIX_DEFAULT),
			       .guid = htobe64(port->guid) };
}

/* Of the link at `port`, or of the port alone if it has no peer. */
unsigned sm_link_mtu_code(const struct sm_port *port);
