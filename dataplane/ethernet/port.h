/* What a port has when its link layer is Ethernet. Its data VLs are then the eight priorities. */
#pragma once

#include "dataplane/ethernet/directory.h"
#include "dataplane/link/port.h"
#include "dataplane/wire/ethernet.h"

/* In the order of Soft-RoCE's table. */
enum ethernet_gid {
	ETHERNET_GID_LINK_LOCAL,
	ETHERNET_GID_IPV4,
	ETHERNET_GID_IPV6,
	ETHERNET_GIDS,
};

enum {
	/* What an interface's MTU needs beyond RoCE's path MTU, by Linux's reckoning. */
	ETHERNET_MTU_ALLOWANCE = 104,
	/* CNPs have the DSCP 48, and their priority goes before all others. */
	ETHERNET_CNP_PRIORITY = 6,
};

#define ETHERNET_HEADROOM_AUTOMATIC UINT32_MAX

/* Sizes are in bytes, for one priority of one port. A frame takes up whole 64-byte blocks. */
struct ethernet_rules {
	bool has_pfc, has_ecn, has_dcqcn;
	uint32_t pfc_threshold, headroom; /* of what an input holds */
	uint32_t queue_limit;		  /* of what waits at an output, without PFC */
	uint32_t ecn_min, ecn_max;	  /* of the same */
	unsigned ecn_percent;		  /* of the packets are marked at `ecn_max` */
};

struct ethernet_setup {
	struct ethernet_rules rules;
	struct mac mac, peer_mac;
	struct directory *directory;
	uint32_t subnet; /* in the directory's routes */
	/* Only of an adapter's port. */
	uint16_t station;
	union ib_gid gids[ETHERNET_GIDS];
};

struct ethernet_port {
	struct ethernet_setup setup;

	/* See pfc.h. */
	bool holds_frames; /* it is a switch's, with PFC */
	uint8_t full_priorities, paused_priorities;
	uint32_t held_blocks[ETHERNET_PRIORITIES];

	struct qp *interface; /* that takes an adapter's other IP packets; see roce.h */
	ps_t *next_cnp_ps;    /* for sources of datagrams; made on first use, by marked.c */
};

/* First before the port has a link; then whenever its setup changes. */
void ethernet_port_set_up(struct port *port, const struct ethernet_setup *setup);
void ethernet_port_free(struct ethernet_port *ethernet);

/* Gives a frame the MACs of the link that it leaves `port` by. */
static inline void ethernet_port_address(const struct port *port, uint8_t *frame)
{
	struct ethernet_header *header = (struct ethernet_header *)frame;

	header->destination = port->ethernet->setup.peer_mac;
	header->source = port->ethernet->setup.mac;
}

static inline uint16_t ethernet_port_find(const struct port *port, struct in6_addr address)
{
	return directory_find(port->ethernet->setup.directory, &address);
}

/* The kind of address that talks to `peer`. */
enum ethernet_gid ethernet_gid_towards(const union ib_gid *peer);

/* These serve a port of either link layer. A frame's source is a station. */
uint16_t port_source_lid(const struct port *port, const struct pkt *pkt);
union ib_gid port_gid_towards(const struct port *port, const union ib_gid *peer);

static inline bool port_has_gid(const struct port *port, const union ib_gid *gid)
{
	const union ib_gid own = port_gid_towards(port, gid);

	return gids_equal(&own, gid);
}
