/* What can be read off nodes at one moment, as flat records that can pass between processes. */
#pragma once

#include "dataplane/node/node.h"
#include "topo/model.h"

/* The little that is cheap enough to poll. */
struct port_load {
	struct topo_end end;
	uint64_t xmit_bytes, xmit_packets;
	ps_t wait_ps;
	uint32_t queued_blocks;
	uint32_t mbps; /* 0 unless it is active */
};

struct lane_vitals {
	ps_t head_since_ps;
	uint32_t packets, blocks, held_blocks;
	uint16_t credit_blocks, fctbs;
	bool is_starved; /* its first packet lacks credit */
};

struct port_vitals {
	struct port_load load;
	ps_t time_ps;
	uint64_t fault_hits; /* packets that its cable has lost or damaged on their way out */
	uint16_t lid;
	uint8_t lmc;
	uint8_t withheld_vls;
	bool has_manager;
	enum port_state state;
	struct lane_vitals lanes[PORT_LANES];
};

/* The packets in one output queue that have the same input and addresses. */
struct queued_flow {
	struct topo_end end;
	uint8_t vl;
	uint8_t in_port, in_vl; /* 0 for the node's own */
	uint8_t sl;
	uint16_t slid, dlid;
	uint32_t packets;
};

struct drop_record {
	struct topo_end end;
	enum drop drop;
	uint64_t count;
	struct drop_note last;
};

enum vitals_kind {
	VITALS_PORTS, /* struct port_vitals */
	VITALS_FLOWS, /* struct queued_flow, in order of port, VL and input */
	VITALS_DROPS, /* struct drop_record */
	VITALS_KINDS,
};

struct vitals {
	GArray *records[VITALS_KINDS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared. */
#define vitals_foreach(type, each, vitals, kind) \
	for (const type *each = (const type *)(vitals)->records[kind]->data, \
			*each##_end = each + (vitals)->records[kind]->len; \
	     each < each##_end; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

void vitals_init(struct vitals *vitals);
void vitals_clear(struct vitals *vitals);

/* `index` is the node's in the topology. */
struct port_load vitals_load(struct port *port, uint32_t index);
void vitals_add_node(struct vitals *vitals, struct node *node, uint32_t index);
