/* One packet at one node: what the node did with it, seen from its queues and counters. */
#pragma once

#include "dataplane/node/node.h"
#include "topo/model.h"

enum fate {
	FATE_QUEUED,
	FATE_DELIVERED, /* to an adapter, or to a switch's port 0 */
	FATE_DROPPED,
	FATE_LOST, /* it left the last node, and has not come to this one */
};

/* Where a packet stands in an output queue. */
struct standing {
	bool is_found;
	uint8_t port, vl;
	const uint8_t *bytes; /* which tell it from the others */
	unsigned ahead, ahead_blocks;
	unsigned blocks, credit_blocks;
	ps_t since_ps;
};

/* It has no pointer that must be followed, so it can pass between processes. */
struct sighting {
	struct topo_end input; /* port 0 for a node's own packet */
	struct pkt pkt;	       /* as it came in */
	enum fate fate;
	enum drop drop;
	bool is_managed;    /* port 0 took it, so what is queued is another packet */
	uint8_t table_port; /* the linear table's entry for its DLID */
	struct ib_port_mask group, outputs;
	struct standing standing; /* of the copy for the first of `outputs` */
	uint8_t bytes[IB_PACKET_MAX];
};

/* Has the port receive the packet, as ever, and notes what that changed. */
void sighting_receive(struct sighting *sighting, struct port *port, const struct pkt *pkt,
		      uint32_t node_index);
/* Of a packet that is waiting at `port`. */
void sighting_of_queued(struct sighting *sighting, const struct port *port,
			const struct standing *standing, uint32_t node_index);

struct standing sighting_find(const struct port *port, const uint8_t *bytes);
/* The packet that has waited longest there, if any. */
struct standing sighting_find_oldest(const struct port *port);
/* The last packet in a queue that occupies the buffer of `input_vl` at `input`, if any. */
struct standing sighting_find_occupant(const struct port *port, unsigned vl,
				       const struct port *input, unsigned input_vl);
/* Updates `ahead` and `is_found` after some have left the queue, at a cost of only those. */
void sighting_keep_up(const struct port *port, struct standing *standing);
