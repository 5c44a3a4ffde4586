/* The builder from within: what readers and the finishing steps share. Private to topo/. */
#pragma once

#include "topo/builder.h"

/* In `topo_port.cable`: a cable yet to be laid names this port, so TOPO_ANY_PORT passes it by. */
#define TOPO_RESERVED (TOPO_NONE - 1)

struct topo_place {
	const char *file; /* NULL when there is none */
	unsigned line;	  /* 0 for the file as a whole */
};

struct topo_origin {
	struct topo_place place;
	bool discovered; /* read from a dump, whose flaws its user did not choose */
};

/* A manager, or a member of a partition, by name. */
struct topo_mention {
	const char *name;
	struct topo_place place;
	unsigned priority;
	struct topo_partition *partition;
	enum topo_membership membership;
	struct topo_network *network;
};

/* Until topo_close_gaps(), a removed node or host has no name, and a removed cable no nodes. */
struct topo_builder {
	struct topo *topo;
	struct topo_place place; /* what is being read */
	const char *path;	 /* of the newest file, whose name in `place` is for show */
	GArray *origins;	 /* of struct topo_origin, by node */
	GStringChunk *strings;	 /* file names, and names to look up at the end */
	GPtrArray *warnings;
	GHashTable *warning_counts; /* by format */
	unsigned total_ports;
	unsigned from_depth; /* how many files wait for the one being read */
	bool is_sealed;	     /* it may read no file */
	const char *sm_host;
	struct topo_place sm_place;
	GArray *standbys, *members;		    /* of struct topo_mention */
	GArray *network_masters, *network_standbys; /* likewise */
	struct topo_name_map *name_map;		    /* NULL when none is given */
};

static inline struct topo_origin *topo_origin_of(const struct topo_builder *builder, uint32_t node)
{
	return &g_array_index(builder->origins, struct topo_origin, node);
}

/* The last of its ports with a GUID and a LID of its own: a switch's is port 0. */
static inline unsigned topo_last_end_port(const struct topo_node *node)
{
	return node->type == TOPO_SWITCH ? 0 : node->port_count;
}

/* builder.c */
void topo_begin_file(struct topo_builder *builder, const char *name);
void topo_warn(struct topo_builder *builder, struct topo_place place, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* For a reader to stop at once, before it has nodes to add. */
bool topo_check_node_count(unsigned count, GError **error);
/* A node that no host owns. Returns it, or TOPO_NONE. */
uint32_t topo_add_node(struct topo_builder *builder, enum topo_node_type type, const char *name,
		       unsigned port_count, GError **error);
/* A host whose name must be new. Returns its first adapter, or TOPO_NONE. */
uint32_t topo_add_host(struct topo_builder *builder, const char *name, unsigned port_count,
		       GError **error);
/* The lowest port that is neither cabled nor reserved, or 0. */
unsigned topo_free_port(const struct topo_node *node);
/* Whether the description is the one that a node gets unless it is given another. */
bool topo_has_usual_description(const struct topo *topo, uint32_t index);

/* remove.c */
bool topo_remove(struct topo_builder *builder, const char *name, GError **error);
void topo_close_gaps(struct topo_builder *builder);

/* copy.c. The first returns the index of each node's copy, or NULL; the second takes those. */
uint32_t *topo_copy_nodes(struct topo_builder *builder, const struct topo *topo, const char *prefix,
			  unsigned least_switch_ports, GError **error);
bool topo_copy_cable(struct topo_builder *builder, struct topo_cable cable, const uint32_t *copies,
		     GError **error);

/* networks.c */
struct topo_network *topo_add_network(struct topo *topo, const char *name, GError **error);
struct topo_network *topo_network_by_name(const struct topo *topo, const char *name);
void topo_network_free(void *data);
bool topo_wants_networks(const struct topo *topo);
/* From the ports that have one to their whole subnets. Hosts' other subnets become subnet1... */
bool topo_spread_networks(struct topo *topo, GError **error);

/* speeds.c: slows or speeds up each cable to what both its ends support. */
void topo_train_links(struct topo *topo);

/* lookup.c */
void topo_index_name(struct topo *topo, const char *name, uint32_t node);
/* Lookups by GUID see the nodes as they were at the latest call, less any that were removed. */
void topo_index_guids(struct topo *topo);
uint32_t topo_node_by_name(const struct topo *topo, const char *name);

/* What a name stands for, before any default is applied. */
struct topo_target {
	struct topo_end end; /* of a whole host, its first adapter */
	bool whole_host;
	bool has_port;
};

bool topo_find_target(const struct topo *topo, const char *name, struct topo_target *target,
		      GError **error);
/* The cabled ports among those that `target` stands for, as struct topo_end. */
GArray *topo_cabled_ports(const struct topo *topo, struct topo_target target);

/* members.c */
bool topo_check_member_count(unsigned count, GError **error);
bool topo_read_partitions(struct topo_policy *policy, const char *path, GError **error);

/* guids.c: what a node gets if it is given no GUID, and no other node or port has this one. */
uint64_t topo_guid_from_name(const struct topo *topo, uint32_t node);

/* inherit.c: the last step of topo_successor(). `next` is the match's `b`. */
struct topo_match;
bool topo_inherit(struct topo *next, const struct topo_match *match, GError **error);

/* link_layers.c. The first is for every switch so far; the second goes from switches to ports. */
void topo_set_link_layer(struct topo *topo, enum topo_link_layer layer);
bool topo_spread_link_layers(struct topo *topo, GError **error);
/* Interfaces on Ethernet keep their station, or get the lowest that is free. */
bool topo_number_stations(struct topo *topo, GError **error);

/* subnets.c. Returns a port of each, as struct topo_end. */
GArray *topo_number_subnets(struct topo *topo);

/* The finishing steps, in order: subnets.c, guids.c, lids.c, management.c, members.c. */
bool topo_find_subnets(struct topo_builder *builder, GError **error);
bool topo_assign_guids(struct topo_builder *builder, GError **error);
bool topo_check_lids(struct topo_builder *builder, GError **error);
bool topo_resolve_managers(struct topo_builder *builder, GError **error);
bool topo_resolve_members(struct topo_builder *builder, GError **error);
/* children.c. It ends by assigning the addresses. */
bool topo_list_children(struct topo *topo, GError **error);

/* addresses.c. The first gives the default partition's interfaces IP subnets, and counts those. */
unsigned topo_plan_ip_subnets(struct topo *topo);
void topo_assign_addresses(struct topo *topo);
