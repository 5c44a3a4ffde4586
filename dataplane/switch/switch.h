/* A switch knows nothing but its tables, and only management packets fill them. */
#pragma once

#include "dataplane/base/port_mask.h"
#include "dataplane/node/node.h"

enum {
	LFT_NO_PORT = 0xff,
	SWITCH_MULTICAST_LIDS = IB_LID_PERMISSIVE - IB_LID_MULTICAST_BASE,
};

struct ib_switch {
	struct node node;
	struct agent *agent;
	/* Both tables grow as written, by switch_lft_entries() and switch_mft_entries(). */
	uint8_t *lft;
	unsigned lft_size;
	uint16_t lft_top;
	struct adaptive *adaptive; /* each NULL until it is used */
	struct marking *marking;
	struct router *router; /* in place of the tables, on Ethernet */
	struct port_mask *mft;
	unsigned mft_size;
	/* SwitchInfo's PortStateChange: a link has come up or gone down. */
	bool port_state_changed;
	struct reducer *reducer; /* NULL until it is used */
};

/* What a switch does with one packet. */
struct hop {
	uint8_t port; /* LFT_NO_PORT if there is no route */
	uint8_t vl;
	enum drop drop;
};

static inline struct ib_switch *switch_of(struct node *node)
{
	assert(node->type == NODE_SWITCH);
	return owner_of(node, struct ib_switch, node);
}

/* node_destroy() frees it. */
struct ib_switch *switch_create(struct driver *driver, const struct node_identity *identity);

/* Where to write `count` entries of a table. The pointer lasts until the next such call. */
uint8_t *switch_lft_entries(struct ib_switch *sw, uint16_t first_lid, unsigned count);
struct port_mask *switch_mft_entries(struct ib_switch *sw, uint16_t first_mlid, unsigned count);

static inline uint8_t switch_lft_port(const struct ib_switch *sw, uint16_t lid)
{
	return lid < sw->lft_size ? sw->lft[lid] : LFT_NO_PORT;
}

const struct port_mask *switch_mft_ports(const struct ib_switch *sw, uint16_t mlid);

/* The static route of a unicast packet from `input`. Traces run it too, so it changes nothing. */
struct hop switch_decide(const struct ib_switch *sw, const struct port *input,
			 const struct pkt *pkt);

/* Takes over a packet that port 0 has made, and forwards it by its DLID. */
void switch_send(struct ib_switch *sw, const struct pkt *pkt);
/* The same for a directed-route packet, which leaves by the port that its path names. */
void switch_send_directed(struct ib_switch *sw, unsigned port, const struct pkt *pkt);
